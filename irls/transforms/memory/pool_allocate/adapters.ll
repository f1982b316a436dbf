; What pooled code calls in place of a function that the runtime has no counterpart of.
; `irls/rewrite/templates.py` describes the form. A null pool means the system heap.
; A runtime may give null for no bytes, and `new` may not, so it asks for one at least.

;; new
declare ptr @_ZSt15get_new_handlerv()
declare void @_ZSt17__throw_bad_allocv()
define internal ptr $name(ptr %pool, $parameters) {
entry:
  %has.pool = icmp ne ptr %pool, null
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
declare ptr @_ZSt15get_new_handlerv()
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
define internal ptr $name(ptr %pool, $parameters) personality ptr @__gxx_personality_v0 {
entry:
  %has.pool = icmp ne ptr %pool, null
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
  %has.pool = icmp ne ptr %pool, null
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
