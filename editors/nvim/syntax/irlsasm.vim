" The window of :IrlsAsm, for any target.
if exists('b:current_syntax')
  finish
endif

syntax match irlsAsmNumber /[[:alnum:]_.]\@1<![$#]\=-\=\%(0x\x\+\|\d\+\%(\.\d\+\)\=\)\>/
syntax match irlsAsmRegister /%\w\+\|\<\%([abdhqrstvwxz]\d\+\|f[ast]\=\d\+\|[wx]zr\|sp\|lr\|ra\|zero\)\>/
syntax match irlsAsmLabel /^[^ :]\+:\|\%(\.L\|\$L__\|\<LBB\)[[:alnum:]_.$]\+/
syntax match irlsAsmMnemonic /^\s\+\%(@!\=%\w\+\s\+\)\=\a[[:alnum:]_.]*/
syntax match irlsAsmDirective /^\s*\.[[:alnum:]_.]\+\ze\%(\s\|$\)/
syntax match irlsAsmString /"[^"]*"/
syntax match irlsAsmComment "\S\@1<!\%(//\|[#;@]\%(\s\|$\)\).*"
syntax match irlsAsmStale /\%^; Stale: .*/

highlight default link irlsAsmNumber Number
highlight default link irlsAsmRegister Identifier
highlight default link irlsAsmLabel Function
highlight default link irlsAsmMnemonic Statement
highlight default link irlsAsmDirective PreProc
highlight default link irlsAsmString String
highlight default link irlsAsmComment Comment
highlight default link irlsAsmStale WarningMsg

let b:current_syntax = 'irlsasm'
