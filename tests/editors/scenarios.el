;;; Scenarios for Eglot, against a real server.  -*- lexical-binding: t -*-

(require 'eglot)
(require 'ert)
(require 'imenu)

;; LLVM's own mode is not packaged with Emacs, and Eglot needs only its name.
(define-derived-mode llvm-mode prog-mode "LLVM")
(add-to-list 'auto-mode-alist '("\\.ll\\'" . llvm-mode))
(add-to-list 'eglot-server-programs '(llvm-mode "irls" "--stdio"))
(setq eglot-sync-connect t eglot-connect-timeout 60 eglot-confirm-server-initiated-edits nil)

(defun irls-open (file)
  (find-file file)
  (apply #'eglot (eglot--guess-contact)))

(defun irls-go-past (text)
  (goto-char (point-min))
  (search-forward text))

(defun irls-await (found)
  (with-timeout (60 (error "Gave up waiting"))
    (while (not (funcall found))
      (accept-process-output nil 0.05)))
  (funcall found))

(defun irls-errors ()
  "In batch mode nothing is ever idle, so this does what Emacs would then."
  (eglot--signal-textDocument/didChange)
  (flymake-start)
  (mapcar #'flymake-diagnostic-text (flymake-diagnostics)))

(defun irls-reports (text)
  (seq-some (lambda (each) (string-search text each)) (irls-errors)))

(defun irls-choose (title)
  "Take a code action from the menu at point."
  (eglot--signal-textDocument/didChange)
  (cl-letf ((last-nonmenu-event ?\r) ; Or Eglot would take it for a click.
            ((symbol-function 'completing-read)
             (lambda (_ items &rest _)
               (car (seq-find (lambda (item) (string-prefix-p title (car item))) items)))))
    (eglot-code-actions (point) nil nil t)))

(ert-deftest a-quick-fix-clears-its-error ()
  (irls-open "errors.ll")
  (irls-await (lambda () (irls-reports "%cuont is not defined")))
  (irls-go-past "add i32 %cu")
  (irls-choose "Change to %count")
  (irls-go-past "%next = add i32 %count, 1")
  (irls-await (lambda () (and (irls-errors) (not (irls-reports "%cuont"))))))

(ert-deftest a-transformation-gives-what-the-command-line-does ()
  (irls-open "fold-phi.ll")
  (irls-go-past "%value = ph")
  (irls-choose "Fold")
  (should (equal (buffer-string)
                 (shell-command-to-string "irls --apply fold-phi fold-phi.ll 2>/dev/null"))))

(ert-deftest reading-and-editing ()
  (with-temp-file "a.ll"
    (insert "%pair = type { i8 }\ndefine i32 @f(i32 %count) {\n"
            "  %x = call i32 @f(i32 %count)\n  ret i32 %cont\n}\n"))
  (irls-open "a.ll")
  (should (string-search "%pair" (format "%S" (eglot-imenu))))
  (irls-go-past "call i32 @f(i32 %cou")
  (let (hover signature)
    (eglot-hover-eldoc-function (lambda (text &rest _) (setq hover text)))
    (eglot-signature-eldoc-function (lambda (text &rest _) (setq signature text)))
    (irls-await (lambda () (and hover signature)))
    (should (string-search "i32 %count" hover))
    (should-not (string-search "`" hover))
    (should (string-search "@f(i32 %count)" signature)))
  (xref-find-definitions "%count")
  (should (equal (line-number-at-pos) 2))
  (irls-go-past "ret i32 %co")
  (pcase-let* ((`(,start ,end ,table . ,more) (eglot-completion-at-point))
               (chosen (car (member "%count" (all-completions "" table)))))
    (delete-region start end)
    (insert chosen)
    (funcall (plist-get more :exit-function) chosen 'finished))
  (irls-go-past "ret i32 %count\n")
  (irls-go-past "%cou")
  (eglot--signal-textDocument/didChange)
  (eglot-rename "n")
  (irls-go-past "(i32 %n)\n  ret i32 %n\n")
  (eglot-shutdown (eglot-current-server) nil 30))
