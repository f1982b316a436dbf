" The window of :IrlsGraph.
if exists('b:current_syntax')
  finish
endif

syntax match irlsGraphFunction /^@.*/
syntax match irlsGraphBlock /%\%("[^"]*"\|\S\+\)/
syntax match irlsGraphLoop /[│↺]/
syntax match irlsGraphRemark /;.*/

highlight default link irlsGraphFunction Function
highlight default link irlsGraphBlock Label
highlight default link irlsGraphLoop Special
highlight default link irlsGraphRemark Comment

let b:current_syntax = 'irlsgraph'
