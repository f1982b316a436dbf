/** The TextMate grammar, run by the engine that VS Code uses. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { it } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("language/llvm.tmLanguage.json", "utf8")),
});
const grammar = (await registry.loadGrammar("source.llvm")) ?? assert.fail("no grammar");

/** Lines, each with the scopes of some of its tokens. */
const CASES: Record<string, Record<string, string>> = {
  'define dso_local <4 x i32> @"a; b"(ptr noundef %add) #0 {': {
    define: "storage.type",
    dso_local: "storage.modifier",
    i32: "support.type.primitive",
    '@"a; b"': "entity.name.function",
    "%add": "variable.other.local",
    "#0": "entity.other.attribute-name.metadata",
  },
  '"</script><b>x": ; CHECK-NEXT: "': {
    '"</script><b>x":': "entity.name.label",
    "CHECK-NEXT:": "keyword.other.directive",
    ' "': "comment.line.semicolon",
  },
  "  br i1 true, label %for.end, label %7": {
    br: "keyword.control.flow",
    true: "constant.language",
    "%for.end": "entity.name.label",
  },
  "  %1 = fadd double -1.5e+00, 0x3FF0000000000000, !dbg !7": {
    fadd: "keyword.control.instruction",
    "-1.5e+00": "constant.numeric",
    "0x3FF0000000000000": "constant.numeric",
    "!dbg": "entity.other.attribute-name.metadata",
  },
  '@s = constant [3 x i8] c";\\0A\\00"': {
    "@s": "variable.other.constant.global",
    ";": "string.quoted.double",
    "\\0A": "constant.character.escape",
  },
  "%pair = type { %struct.node, i8 }": {
    "%pair": "entity.name.type",
    "%struct.node": "entity.name.type",
  },
  "!7 = !DIDerivedType(tag: DW_TAG_member, type: null)": {
    "!DIDerivedType": "support.class.metadata",
    type: "variable.other.property",
    DW_TAG_member: "constant.language",
  },
};

for (const [line, expected] of Object.entries(CASES)) {
  it(line, () => {
    const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
    const scopes = new Map(
      tokens.map((each) => [line.slice(each.startIndex, each.endIndex), each.scopes.at(-1)]),
    );
    for (const [token, scope] of Object.entries(expected)) {
      assert.equal(scopes.get(token), `${scope}.llvm`, token);
    }
  });
}
