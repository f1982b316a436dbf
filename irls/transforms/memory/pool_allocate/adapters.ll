; What pooled code calls in place of a function that the runtime has no counterpart of.
; `irls/rewrite/templates.py` describes the form. A null pool means the system heap.
; A runtime may give null for no bytes, and `new` may not, so it asks for one at least.
; What `new` needs of the C++ library is declared weak. A program with operators of its own never
; reaches that code, and may be linked without the library.

;; new
declare extern_weak ptr @_ZSt15get_new_handlerv()
declare extern_weak void @_ZSt17__throw_bad_allocv()
define internal ptr $name(ptr %pool, $parameters) {
entry:
  %has.pool = call i1 $may_pool(ptr %pool)
  %is.empty = icmp eq i64 %a, 0
  %bytes = select i1 %is.empty, i64 1, i64 %a
  br i1 %has.pool, label %try, label %heap
try:
  %node = call ptr @poolalloc(ptr %pool, i64 %bytes)
  %has.failed = icmp eq ptr %node, null
  br i1 %has.failed, label %failed, label %done
done:
  ret ptr %node
failed:
  %handler = call ptr @_ZSt15get_new_handlerv() cold nounwind
  %has.handler = icmp ne ptr %handler, null
  br i1 %has.handler, label %handle, label %give.up
handle:
  call void %handler()
  br label %try
give.up:
  call void @_ZSt17__throw_bad_allocv() noreturn
  unreachable
heap:
  %object = call ptr $original($parameters)
  ret ptr %object
}

;; nothrow
declare extern_weak ptr @_ZSt15get_new_handlerv()
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
define internal ptr $name(ptr %pool, $parameters) personality ptr @__gxx_personality_v0 {
entry:
  %has.pool = call i1 $may_pool(ptr %pool)
  %is.empty = icmp eq i64 %a, 0
  %bytes = select i1 %is.empty, i64 1, i64 %a
  br i1 %has.pool, label %try, label %heap
try:
  %node = call ptr @poolalloc(ptr %pool, i64 %bytes)
  %has.failed = icmp eq ptr %node, null
  br i1 %has.failed, label %failed, label %done
done:
  ret ptr %node
failed:
  %handler = call ptr @_ZSt15get_new_handlerv() cold nounwind
  %has.handler = icmp ne ptr %handler, null
  br i1 %has.handler, label %handle, label %done
handle:
  invoke void %handler() to label %try unwind label %thrown
thrown:
  %caught = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %caught, 0
  %begun = call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %done
heap:
  %object = call ptr $original($parameters)
  ret ptr %object
}

;; delete
define internal void $name(ptr %pool, $parameters) {
entry:
  %has.pool = call i1 $may_pool(ptr %pool)
  br i1 %has.pool, label %pooled, label %heap
pooled:
  call void @poolfree(ptr %pool, ptr %a)
  ret void
heap:
  call void $original($parameters)
  ret void
}

;; aligned
define internal ptr $name(ptr %pool, $parameters) {
entry:
  %has.pool = icmp ne ptr %pool, null
  br i1 %has.pool, label %pooled, label %heap
pooled:
  %node = call ptr @poolalloc(ptr %pool, i64 %b)
  ret ptr %node
heap:
  %object = call ptr $original($parameters)
  ret ptr %object
}

;; strdup
declare i64 @strlen(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal ptr $name(ptr %pool, $parameters) {
entry:
  %length = call i64 @strlen(ptr %a)
  %bytes = add i64 %length, 1
  %copy = call ptr @poolalloc(ptr %pool, i64 %bytes)
  %has.failed = icmp eq ptr %copy, null
  br i1 %has.failed, label %done, label %fill
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %a, i64 %bytes, i1 false)
  br label %done
done:
  ret ptr %copy
}

;; strndup
declare i64 @strnlen(ptr, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal ptr $name(ptr %pool, $parameters) {
entry:
  %length = call i64 @strnlen(ptr %a, i64 %b)
  %bytes = add i64 %length, 1
  %copy = call ptr @poolalloc(ptr %pool, i64 %bytes)
  %has.failed = icmp eq ptr %copy, null
  br i1 %has.failed, label %done, label %fill
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %a, i64 %length, i1 false)
  %end = getelementptr i8, ptr %copy, i64 %length
  store i8 0, ptr %end
  br label %done
done:
  ret ptr %copy
}

;; promise
define weak void $name(ptr %pool, i32 %promises) {
  ret void
}

; Another module or a preloaded library may replace `new` and `delete`, and only the linked program
; can tell. So a pool serves them only if they are the C++ library's. `$state` keeps the answer:
; 0 before the first call, then 1 for yes and 2 for no.

;; may_pool
define internal i1 $name(ptr %pool) {
entry:
  %known = load atomic i8, ptr $state monotonic, align 1
  %is.known = icmp ne i8 %known, 0
  br i1 %is.known, label %done, label %ask
ask:
  %are.standard = call i1 $are_standard() cold
  %found = select i1 %are.standard, i8 1, i8 2
  store atomic i8 %found, ptr $state monotonic, align 1
  br label %done
done:
  %answer = phi i8 [ %known, %entry ], [ %found, %ask ]
  %is.allowed = icmp eq i8 %answer, 1
  %has.pool = icmp ne ptr %pool, null
  %result = and i1 %is.allowed, %has.pool
  ret i1 %result
}

;; are_standard
declare extern_weak i32 @dladdr(ptr, ptr)
declare ptr @strstr(ptr, ptr)
define internal i1 $name() noinline nounwind {
entry:
  %operators = alloca [$count x ptr]
  %info = alloca [4 x ptr]
  %gnu.name = alloca [14 x i8]
  %llvm.name = alloca [9 x i8]
  %abi.name = alloca [12 x i8]
  store [$count x ptr] [$operators], ptr %operators
  store [14 x i8] c"/libstdc++.so\00", ptr %gnu.name
  store [9 x i8] c"/libc++.\00", ptr %llvm.name
  store [12 x i8] c"/libc++abi.\00", ptr %abi.name
  %can.ask = icmp ne ptr @dladdr, null
  br i1 %can.ask, label %locate, label %no
locate:
  %index = phi i64 [ 0, %entry ], [ %next, %standard ]
  %slot = getelementptr ptr, ptr %operators, i64 %index
  %operator = load ptr, ptr %slot
  %status = call i32 @dladdr(ptr %operator, ptr %info)
  %is.located = icmp ne i32 %status, 0
  br i1 %is.located, label %compare, label %no
compare:
  %file = load ptr, ptr %info
  %gnu = call ptr @strstr(ptr %file, ptr %gnu.name)
  %llvm = call ptr @strstr(ptr %file, ptr %llvm.name)
  %abi = call ptr @strstr(ptr %file, ptr %abi.name)
  %is.gnu = icmp ne ptr %gnu, null
  %is.llvm = icmp ne ptr %llvm, null
  %is.abi = icmp ne ptr %abi, null
  %is.either = or i1 %is.gnu, %is.llvm
  %is.standard = or i1 %is.either, %is.abi
  br i1 %is.standard, label %standard, label %no
standard:
  %next = add i64 %index, 1
  %is.last = icmp eq i64 %next, $count
  br i1 %is.last, label %yes, label %locate
yes:
  ret i1 true
no:
  ret i1 false
}
