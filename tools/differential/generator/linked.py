"""Lists and trees, held by locals and globals, and passed through the same functions."""

import re
from random import Random

from tools.differential.generator.code import linkage

# Both shapes have the same functions. `$` stands for a function's linkage.
_LIST = """\
    $@node *@add(@node *list, u64 key) {
        @node *fresh = @make(key), **link = &list;
        while (*link && key % 3 && (*link)->key < fresh->key) link = &(*link)->right;
        fresh->right = *link;
        *link = fresh;
        return list;
    }

    $void @prune(@node **link, u64 key) {
        while (*link) {
            @node *each = *link;
            if ((each->key + key) % 3) {
                link = &each->right;
            } else {
                *link = each->right;
                @drop(each);
            }
        }
    }

    $@node *@turn(@node *list) {
        @node *turned = 0;
        while (list) {
            @node *rest = list->right;
            list->right = turned;
            turned = list;
            list = rest;
        }
        return turned;
    }

    $u64 @walk(@node *list, u64 sum) {
        for (; list; list = list->right) MIX(sum, @weigh(list));
        return sum;
    }

    $void @release(@node *list) {
        for (@node *rest; list; list = rest) {
            rest = list->right;
            @drop(list);
        }
    }
"""

_TREE = """\
    $@node *@add(@node *tree, u64 key) {
        if (!tree) return @make(key);
        if (key % 1000 < tree->key) tree->left = @add(tree->left, key);
        else tree->right = @add(tree->right, key);
        return tree;
    }

    $void @prune(@node **link, u64 key) {
        if (!*link) return;
        while ((*link)->left) link = &(*link)->left;
        @node *least = *link;
        *link = least->right;
        @drop(least);
    }

    $@node *@turn(@node *tree) {
        if (!tree) return 0;
        @node *left = @turn(tree->left);
        tree->left = @turn(tree->right);
        tree->right = left;
        return tree;
    }

    $u64 @walk(@node *tree, u64 sum) {
        if (!tree) return sum + 1;
        sum = @walk(tree->left, sum);
        MIX(sum, @weigh(tree));
        return @walk(tree->right, sum);
    }

    $void @release(@node *tree) {
        if (!tree) return;
        @release(tree->left);
        @release(tree->right);
        @drop(tree);
    }
"""

_SHARED = """
    $@node *@join(@node *first, @node *second) {
        @node **link = &first;
        while (*link) link = &(*link)->right;
        *link = second;
        return first;
    }

    $@node *@copy(@node *from) {
        if (!from) return 0;
        @node *to = @make(from->key);
        to->left = @copy(from->left);
        to->right = @copy(from->right);
        return to;
    }

    $void @visit(@node *each, void (*act)(@node *)) {
        for (; each; each = each->right) act(each);
    }

    $u64 @scratch(u64 key, int depth) {
        @node *own = @add(@add(0, key), key * 7);
        u64 sum = @walk(own, depth ? @scratch(key + 1, depth - 1) : 0);
        @release(own);
        return sum;
    }
"""


def linked_structures(chance: Random) -> str:
    library = _node(chance) + chance.choice([_LIST, _TREE]) + _SHARED
    storage = chance.choice(["static ", "static ", ""])
    shared = ["@kept"] if chance.random() < 0.5 else []
    inner = _operations(chance, ["own", "*given", *shared], 3)
    outer = _operations(chance, ["first", "second", "pair.held", *shared], 5)
    program = f"""
        {storage}@node *@kept;

        $u64 @inner(@node **given, u64 x) {{
            u64 sum = x;
            @node *own = @add(0, x);
            {inner}sum = @walk(own, sum);
            @release(own);
            return sum;
        }}

        static u64 @run(u64 x) {{
            u64 sum = x;
            @node *first = 0, *second = @add(0, x);
            struct {{ int count; @node *held; }} pair = {{ {chance.choice([3, 9, 9, 300])}, 0 }};
            for (int i = 0; i < pair.count; i++) first = @add(first, MIX(sum, i));
            {outer}MIX(sum, @inner(&{chance.choice(["first", "second", "pair.held"])}, sum));
    """
    for each in ("first", "second", "pair.held", *shared):
        program += f"sum = @walk({each}, sum);\n@release({each});\n"
    program += "@kept = 0;\n" * len(shared) + "return sum;\n}\n"
    # What is not called must be static, or it would be compiled all the same.
    library = re.sub(r"\$", lambda _: "static " + linkage(chance).removeprefix("static "), library)
    return library + program.replace("$", linkage(chance))


def _node(chance: Random) -> str:
    """The sizes lie on both sides of the largest that has a bin of its own in a pool."""
    padding = chance.choice([1, 1, 9, 40, 300, 1100])
    fields = ["struct @node *left;", "struct @node *right;", "unsigned key;", "unsigned length;"]
    fields += ["unsigned short *data;", "char *name;", f"char padding[{padding}];"]
    # An aligned vector makes code that faults on a node with less alignment.
    lanes = chance.choice(["[2]", "[2]", " __attribute__((vector_size(16)))"])
    fields += [f"u64 lanes{lanes};"]
    name = chance.choice(["0", 'strdup("a name" + key % 7)', 'strndup("a longer name", key % 20)'])
    chance.shuffle(fields)
    allocation = chance.choice(
        [
            "calloc(1, sizeof *fresh);",
            "malloc(sizeof *fresh);\nmemset(fresh, 0, sizeof *fresh);",
            "malloc(sizeof *fresh);\n*fresh = (@node){0};",
            "aligned_alloc(32, (sizeof *fresh + 31) / 32 * 32);\n*fresh = (@node){0};",
        ]
    )
    members = "\n".join(fields)
    return f"""typedef struct @node {{
            {members}
        }} @node;

        $void @grow(@node *each) {{
            unsigned length = each->length + 1 + each->key % {chance.choice([3, 20, 200])};
            each->data = realloc(each->data, length * sizeof *each->data);
            while (each->length < length) each->data[each->length++] = each->key + length;
        }}

        $@node *@make(u64 key) {{
            @node *fresh = {allocation}
            fresh->key = key % 1000;
            fresh->lanes[0] = key, fresh->lanes[1] = ~key;
            fresh->name = {name};
            {chance.choice(["", "if (key & 1) @grow(fresh);"])}
            return fresh;
        }}

        $u64 @weigh(@node *each) {{
            u64 sum = each->key + each->padding[{padding - 1}] + each->lanes[0] * each->lanes[1];
            if (each->name) MIX(sum, strlen(each->name));
            for (unsigned i = 0; i < each->length; i++) MIX(sum, each->data[i]);
            return sum;
        }}

        $void @drop(@node *each) {{
            free(each->name);
            free(each->data);
            free(each);
        }}

    """


def _operations(chance: Random, holders: list[str], count: int) -> str:
    """After each, every node still has exactly one holder."""
    text = ""
    for _ in range(chance.randint(2, count)):
        one, other = chance.sample(holders, 2)
        operation = chance.choice(
            [
                f"for (int i = 0; i < 2 + x % 9; i++) {one} = @add({one}, MIX(sum, i));",
                f"{one} = @add({one}, sum);",
                f"@prune(&{one}, sum);",
                f"{one} = @turn({one});",
                f"sum = @walk({one}, sum);",
                f"{one} = @join({one}, {other});\n{other} = 0;",
                f"@release({one});\n{one} = @copy({other});",
                f"{{\n@node *swapped = {one};\n{one} = {other};\n{other} = swapped;\n}}",
                f"if ({one}) @grow({one});",
                f"@visit({one}, @grow);",
                "MIX(sum, @scratch(sum, x % 4));",
            ]
        )
        text += f"if (sum % 3) {{\n{operation}\n}}\n" if chance.random() < 0.2 else f"{operation}\n"
    return text
