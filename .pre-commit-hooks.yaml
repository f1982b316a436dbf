- id: irls
  name: irls
  description: Check LLVM IR
  entry: irls --check
  language: python
  files: \.ll$
  require_serial: true  # irls runs its own jobs.
