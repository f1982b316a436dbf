"""What a pipeline can name in LLVM 22. A test compares this with `opt --print-passes`."""

_LISTED = {
    "module pass": """
        alloc-token always-inline annotation2metadata asan assign-guid attributor attributor-light
        called-value-propagation canonicalize-aliases cg-profile check-debugify constmerge
        coro-cleanup coro-early cross-dso-cfi ctx-instr-gen ctx-instr-lower ctx-prof-flatten
        ctx-prof-flatten-prethinlink deadargelim debugify declare-runtime-libcalls default dfsan
        dot-callgraph dxil-upgrade elim-avail-extern embed-bitcode expand-variadics extract-blocks
        fatlto-cleanup fatlto-pre-link forceattrs function-import global-merge global-merge-func
        globaldce globalopt globalsplit hipstdpar-interpose-alloc hipstdpar-math-fixup
        hipstdpar-select-accelerator-code hotcoldsplit hwasan inferattrs inliner-ml-advisor-release
        inliner-wrapper inliner-wrapper-no-mandatory-first insert-gcov-profiling instrprof
        internalize invalidate ipsccp iroutliner jmc-instrumenter loop-extract lower-emutls
        lower-global-dtors lower-ifunc lowertypetests lto lto-pre-link
        memprof-context-disambiguation memprof-module memprof-remove-attributes memprof-use
        mergefunc metarenamer module-inline msan name-anon-globals no-op-module
        noinline-nonprevailing norecurse-lto-inference nsan openmp-opt openmp-opt-postlink
        partial-inliner pgo-force-function-attrs pgo-icall-prom pgo-instr-gen pgo-instr-use
        pre-isel-intrinsic-lowering print print-callgraph print-callgraph-sccs print-ir-similarity
        print-lcg print-lcg-dot print-must-be-executed-contexts print-profile-summary
        print-stack-safety print<ctx-prof-analysis> print<dxil-metadata> print<dxil-resources>
        print<inline-advisor> print<ir2vec-vocab> print<ir2vec> print<module-debuginfo>
        print<reg-usage> print<structural-hash> prof-verify pseudo-probe pseudo-probe-update
        recompute-globalsaa rel-lookup-table-converter rewrite-statepoints-for-gc rewrite-symbols
        rpo-function-attrs rtsan sample-profile sancov-module sanmd-module scc-oz-module-inliner
        shadow-stack-gc-lowering simplify-type-tests strip strip-dead-cg-profile
        strip-dead-debug-info strip-dead-prototypes strip-debug-declare strip-nondebug
        strip-nonlinetable-debuginfo thinlto thinlto-pre-link trigger-crash-module
        trigger-verifier-error tsan-module tysan verify view-callgraph wholeprogramdevirt
    """,
    "analysis": """
        aa access-info assumptions basic-aa bb-sections-profile-reader block-freq branch-prob
        callgraph collector-metadata ctx-prof-analysis cycles da ddg debug-ata demanded-bits
        domfrontier domtree dxil-metadata dxil-resource-bindings dxil-resource-type dxil-resources
        edge-bundles ephemerals fam-proxy func-properties gc-function gisel-value-tracking
        globals-aa inline-advisor ir-similarity ir2vec-vocab iv-users last-run-tracking
        lazy-value-info lcg libcall-lowering-info live-intervals live-reg-matrix live-stacks
        live-vars livedebugvars loops machine-block-freq machine-branch-prob machine-cycles
        machine-dom-tree machine-function-info machine-loops machine-opt-remark-emitter
        machine-post-dom-tree machine-trace-metrics machine-uniformity memdep memoryssa
        module-summary no-op-cgscc no-op-function no-op-loop no-op-module objc-arc-aa
        opt-remark-emit pass-instrumentation phi-values postdomtree profile-summary reaching-def
        reg-usage regalloc-evict regalloc-priority regions runtime-libcall-info scalar-evolution
        scev-aa scoped-noalias-aa should-not-run-function-passes
        should-run-extra-simple-loop-unswitch should-run-extra-vector-passes slot-indexes
        spill-code-placement ssp-layout stack-safety stack-safety-local target-ir target-lib-info
        tbaa uniformity verify virtregmap
    """,
    "CGSCC pass": """
        argpromotion attributor-cgscc attributor-light-cgscc coro-annotation-elide coro-split
        function-attrs inline invalidate no-op-cgscc openmp-opt-cgscc
    """,
    "function pass": """
        aa-eval adce add-discriminators aggressive-instcombine alignment-from-assumptions
        annotation-remarks assume-builder assume-simplify atomic-expand bdce bounds-checking
        break-crit-edges callbr-prepare callsite-splitting cfguard chr codegenprepare
        complex-deinterleaving consthoist constraint-elimination coro-elide correlated-propagation
        count-visits dce declare-to-assign dfa-jump-threading div-rem-pairs dot-cfg dot-cfg-only
        dot-dom dot-dom-only dot-post-dom dot-post-dom-only drop-unnecessary-assumes dse
        dwarf-eh-prepare early-cse ee-instrument expand-ir-insts expand-memcmp expand-reductions
        extra-vector-passes fix-irreducible flatten-cfg float2int free-machine-function
        func-properties-stats function-simplification gc-lowering guard-widening gvn gvn-hoist
        gvn-sink hardware-loops helloworld indirectbr-expand infer-address-spaces infer-alignment
        inject-tli-mappings instcombine instcount instnamer instsimplify interleaved-access
        interleaved-load-combine invalidate irce jump-table-to-switch jump-threading kcfi
        kernel-info lcssa libcalls-shrinkwrap lint load-store-vectorizer loop-data-prefetch
        loop-distribute loop-fusion loop-load-elim loop-simplify loop-sink loop-unroll
        loop-vectorize loop-versioning lower-allow-check lower-atomic lower-constant-intrinsics
        lower-expect lower-guard-intrinsic lower-invoke lower-matrix-intrinsics lower-switch
        lower-widenable-condition make-guards-explicit mem2reg memcpyopt memprof mergeicmps
        mergereturn mldst-motion move-auto-init nary-reassociate newgvn no-op-function normalize
        objc-arc objc-arc-contract objc-arc-expand pa-eval partially-inline-libcalls pgo-memop-opt
        place-safepoints print print-alias-sets print-cfg-sccs print-memderefs print-mustexecute
        print-predicateinfo print<access-info> print<assumptions> print<block-freq>
        print<branch-prob> print<cost-model> print<cycles> print<da> print<debug-ata>
        print<delinearization> print<demanded-bits> print<domfrontier> print<domtree>
        print<func-properties> print<inline-cost> print<lazy-value-info> print<loops>
        print<memoryssa-walker> print<memoryssa> print<phi-values> print<postdomtree> print<regions>
        print<scalar-evolution> print<scev-division> print<stack-lifetime> print<stack-safety-local>
        print<uniformity> prof-inject reassociate redundant-dbg-inst-elim reg2mem
        replace-with-veclib safe-stack sandbox-vectorizer scalarize-masked-mem-intrin scalarizer
        sccp select-optimize separate-const-offset-from-gep simplifycfg sink sjlj-eh-prepare
        slp-vectorizer slsr speculative-execution sroa stack-protector strip-gc-relocates
        structurizecfg tailcallelim transform-warning trigger-crash-function trigger-verifier-error
        tsan typepromotion unify-loop-exits unreachableblockelim vector-combine verify view-cfg
        view-cfg-only view-dom view-dom-only view-post-dom view-post-dom-only wasm-eh-prepare
        win-eh-prepare
    """,
    "loop nest pass": """
        loop-flatten loop-interchange loop-unroll-and-jam no-op-loopnest
    """,
    "loop pass": """
        canon-freeze dot-ddg extra-simple-loop-unswitch-passes guard-widening indvars invalidate
        licm lnicm loop-bound-split loop-deletion loop-idiom loop-idiom-vectorize loop-instsimplify
        loop-predication loop-reduce loop-rotate loop-simplifycfg loop-term-fold loop-unroll-full
        loop-versioning-licm no-op-loop print print<ddg> print<hash-recognize> print<iv-users>
        print<loop-cache-cost> print<loopnest> simple-loop-unswitch
    """,
    "machine function pass": """
        block-placement-stats branch-relaxation dead-mi-elimination detect-dead-lanes early-ifcvt
        early-machinelicm early-tailduplication fentry-insert finalize-isel finalizebundle-test
        fixup-statepoint-caller-saved gc-empty-basic-blocks init-undef localstackalloc machine-cp
        machine-cse machine-latecleanup machine-sanmd machine-scheduler machinelicm
        no-op-machine-function opt-phis patchable-function peephole-opt phi-node-elimination
        post-RA-hazard-rec post-RA-sched post-ra-pseudos postmisched postra-machine-sink print
        print<gisel-value-tracking> print<live-intervals> print<live-stacks> print<live-vars>
        print<livedebugvars> print<machine-block-freq> print<machine-branch-prob>
        print<machine-cycles> print<machine-dom-tree> print<machine-loops>
        print<machine-post-dom-tree> print<machine-uniformity> print<reaching-def>
        print<slot-indexes> print<virtregmap> process-imp-defs prolog-epilog reg-usage-collector
        reg-usage-propagation register-coalescer remove-loads-into-fake-uses
        remove-redundant-debug-values rename-independent-subregs
        require-all-machine-function-properties shrink-wrap stack-coloring stack-frame-layout
        stack-slot-coloring tailduplication trigger-verifier-error two-address-instruction
        unreachable-mbb-elimination verify xray-instrumentation
    """,
}
#: `opt` takes these too, and does not list them.
UNLISTED = {
    **dict.fromkeys(
        ("module", "cgscc", "function", "loop", "loop-mssa", "machine-function", "devirt"),
        "nested pipeline",
    ),
    **dict.fromkeys(("require", "invalidate"), "takes an analysis"),
}

ANALYSES = _LISTED["analysis"].split()
#: Each with its kind. Of two kinds, the one that is listed first.
PASSES = UNLISTED | {
    name: kind
    for kind, names in reversed(_LISTED.items())
    if kind != "analysis"
    for name in names.split()
}
