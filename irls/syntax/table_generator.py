"""Has lark make the parser's tables from a grammar, which takes about a second."""

from pathlib import Path
from typing import Any

from lark import Lark
from lark.parsers.lalr_analysis import Shift

from irls.syntax.lalr import Rule, Tables


def generate(grammar: Path) -> Tables:
    lark = Lark.open(
        str(grammar), parser="lalr", lexer="basic", keep_all_tokens=True, maybe_placeholders=False
    )
    parser = lark.parse_interactive().parser_state.parse_conf
    rules = {each: _rule(each) for each in lark.rules}
    actions: dict[int, dict[str, int | Rule]] = {
        state: {str(symbol): to if do is Shift else rules[to] for symbol, (do, to) in row.items()}
        for state, row in parser.states.items()
    }
    terminals = sorted(lark.terminals, key=lambda terminal: -terminal.priority)
    return Tables(
        actions,
        parser.start_state,
        parser.end_state,
        {str(t.name): str(t.pattern.value) for t in terminals if t.pattern.type == "str"},
        {str(t.name): str(t.pattern.to_regexp()) for t in terminals if t.pattern.type == "re"},
    )


def _rule(rule: Any) -> Rule:
    """lark's names are of a subclass of `str`, which would load lark when it is unpickled."""
    nonterminal = str(rule.origin.name)
    yields = bool(rule.options.expand1 and not rule.alias)
    return Rule(nonterminal, len(rule.expansion), str(rule.alias or nonterminal), yields)
