" The window of :IrlsSteps and :IrlsWhichPass.
if exists('b:current_syntax')
  finish
endif

syntax match irlsStepsStatus /^;.*/
syntax match irlsStepsNumber /^ *\d\+ / nextgroup=irlsStepsPass
syntax match irlsStepsPass /(.\{-})\|\S\+/ contained
syntax match irlsStepsProved /\%>33c\%<48c\<proved\>/
syntax match irlsStepsPartial /\%>33c\%<48c\<\(bounded\|same run\|not validated\)\>/
syntax match irlsStepsWrong /\%>33c\%<48c\<wrong\>/
syntax match irlsStepsAdded /+\d\+\ze -\d\+$/ nextgroup=irlsStepsRemoved skipwhite
syntax match irlsStepsRemoved /-\d\+$/ contained

highlight default link irlsStepsStatus Comment
highlight default link irlsStepsNumber LineNr
highlight default link irlsStepsPass Function
highlight default link irlsStepsProved DiagnosticOk
highlight default link irlsStepsPartial DiagnosticWarn
highlight default link irlsStepsWrong DiagnosticError
highlight default link irlsStepsAdded Added
highlight default link irlsStepsRemoved Removed

let b:current_syntax = 'irlssteps'
