;; What the adapter between the engine and the linked core imports for each string that it passes. jco supplies these
;; in JavaScript, and the calls out to it would take a tenth of a run.
(module
  (import "memory" "m0" (memory $m0 0))
  (import "memory" "m1" (memory $m1 0))

  ;; A task's own storage, which the adapter saves and restores. There is never more than one task.
  (global $slot0 (mut i32) (i32.const 0))
  (global $slot1 (mut i32) (i32.const 0))
  (func (export "get0") (result i32) (global.get $slot0))
  (func (export "get1") (result i32) (global.get $slot1))
  (func (export "set0") (param i32) (global.set $slot0 (local.get 0)))
  (func (export "set1") (param i32) (global.set $slot1 (local.get 0)))

  ;; Both sides are Rust, so the text is known to be valid.
  (func (export "utf8-to-utf8 (mem0 => mem1)") (param $from i32) (param $length i32) (param $to i32)
    (memory.copy $m1 $m0 (local.get $to) (local.get $from) (local.get $length)))
  (func (export "utf8-to-utf8 (mem1 => mem0)") (param $from i32) (param $length i32) (param $to i32)
    (memory.copy $m0 $m1 (local.get $to) (local.get $from) (local.get $length))))
