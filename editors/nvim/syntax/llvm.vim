" Colours by the form of a token. The server's semantic tokens refine them; diffs and hovers have
" only these. There is no list of attributes, since each release of LLVM changes it.
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,.,$,-
syntax sync minlines=20

" Where two items start at the same place, the later one wins.
syntax match llvmWord /\<\a\k*/
syntax match llvmOpcode /\%(^\s*\|^\s*%\%("[^"]*"\|\k\+\)\s*=\s*\)\@200<=\l\k*/
syntax match llvmType /\<\%(i\d\+\|ptr\|void\|half\|b\=float\|double\|fp128\|x86_\%(fp80\|amx\|mmx\)\|ppc_fp128\|label\|token\|metadata\|opaque\)\>/
syntax match llvmKeyword /\<\%(define\|declare\|global\|constant\|alias\|ifunc\|type\|attributes\|target\|call\|distinct\)\>/
syntax match llvmConstant /\<\%(true\|false\|null\|none\|undef\|poison\|zeroinitializer\|DW_\k\+\)\>/
syntax match llvmNumber /\<\%([usf]\=0x[KLMHR]\=\x\+\|-\=\d\+\%(\.\d*\%([eE][-+]\=\d\+\)\=\)\=\)\>/
syntax match llvmField /\<\k\+:/
syntax region llvmString start=/\%(\<c\|!\)\="/ end=/"/ oneline contains=llvmEscape
syntax match llvmEscape /\\\%(\x\x\|\\\)/ contained
syntax match llvmLabel /\%(^\s*\)\@20<=\%("[^"]*"\|\k\+\):/
syntax match llvmLocal /%\%("[^"]*"\|\k\+\)/
syntax match llvmGlobal /[@$]\%("[^"]*"\|\k\+\)/
syntax match llvmMetadata /[!#^]\k\+/
syntax match llvmComment /;.*/ contains=llvmCheck,@Spell
syntax region llvmComment start=+/\*+ end=+\*/+ contains=@Spell
syntax match llvmCheck /\<\%(RUN\|REQUIRES\|XFAIL\|CHECK[-A-Z0-9]*\):/ contained

highlight default link llvmWord StorageClass
highlight default link llvmOpcode Statement
highlight default link llvmKeyword Keyword
highlight default link llvmType Type
highlight default link llvmConstant Constant
highlight default link llvmNumber Number
highlight default link llvmField Identifier
highlight default link llvmString String
highlight default link llvmEscape SpecialChar
highlight default link llvmLabel Label
highlight default link llvmLocal Identifier
highlight default link llvmGlobal Function
highlight default link llvmMetadata Special
highlight default link llvmComment Comment
highlight default link llvmCheck SpecialComment

" The server has only the protocol's token types to choose from, and few colour schemes tell these
" from plain text.
highlight default link @lsp.type.namespace.llvm llvmLabel
highlight default link @lsp.type.variable.llvm llvmLocal
highlight default link @lsp.type.parameter.llvm llvmLocal
highlight default link @lsp.type.modifier.llvm llvmWord
highlight default link @lsp.type.macro.llvm llvmMetadata
highlight default link @lsp.type.decorator.llvm llvmMetadata
highlight default link @lsp.typemod.variable.static.llvm llvmGlobal

let b:current_syntax = 'llvm'
