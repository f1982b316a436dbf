"""Programs with random control flow: nested, adjacent and irreducible loops, and repeated edges."""

from tests.helpers.tools import optimized

VARIABLES = ("%a", "%b", "%c", "%d")


def random_program(random, functions):
    """Its `main` prints what each function returns and stores. LLVM places the phis."""
    calls = "".join(
        f"""
        %r{n}.{x} = call i32 @f{n}(i32 {random.randrange(1000)})
        %s{n}.{x} = load i32, ptr getelementptr (i32, ptr @memory, i32 16)
        call i32 (ptr, ...) @printf(ptr @format, i32 %r{n}.{x}, i32 %s{n}.{x})"""
        for n in range(functions)
        for x in range(3)
    )
    text = f"""
        @memory = global [17 x i32] [{", ".join(f"i32 {n * 37}" for n in range(17))}]
        @table = global [16 x i32] [{", ".join(f"i32 {n * 91}" for n in range(16))}]
        @format = constant [7 x i8] c"%x %x\\0A\\00"
        declare i32 @printf(ptr, ...)
        declare void @poolcheck(ptr, ptr)
        {"".join(_function(f"@f{n}", random) for n in range(functions))}
        define i32 @main() {{ {calls}
        ret i32 0 }}"""
    return optimized(text, random.choice(["mem2reg", "function(mem2reg),strip"]))


def _function(name, random):
    size = random.randint(2, 12)
    lines = [f"define i32 {name}(i32 %x) {{", "entry:"]
    for variable, start in (*((each, "%x") for each in VARIABLES), ("%fuel", 60)):
        lines += f"{variable} = alloca i32", f"store i32 {start}, ptr {variable}"
    lines.append("br label %b0")
    for block in range(size):
        lines.append(f"b{block}:")
        for step in range(random.randint(0, 3)):
            lines += _statement(f"%t{block}.{step}", random)
        lines += _branch(block, size, random)
    return "\n".join([*lines, "}\n"])


def _statement(t, random):
    one, other, result = random.choices(VARIABLES, k=3)
    yield f"{t}.x = load i32, ptr {one}"
    yield f"{t}.y = load i32, ptr {other}"
    yield f"{t}.i = and i32 {t}.x, 15"
    yield f"{t}.p = getelementptr i32, ptr @table, i32 {t}.i"
    match random.choices(("compute", "check", "load", "log", "store"), (8, 8, 3, 3, 1))[0]:
        case "compute":
            yield f"{t}.m = mul i32 {t}.x, {random.randrange(3, 99, 2)}"
            yield f"{t}.n = {random.choice(('add', 'xor', 'sub'))} i32 {t}.m, {t}.y"
            yield f"{t}.v = lshr i32 {t}.n, 1"
            yield f"store i32 {t}.v, ptr {result}"
        case "check":
            yield f"call void @poolcheck(ptr null, ptr {t}.p)"
        case "load":
            yield f"{t}.v = load i32, ptr {t}.p"
            yield f"store i32 {t}.v, ptr {result}"
        case "log":
            log = "ptr getelementptr (i32, ptr @memory, i32 16)"
            yield f"{t}.l = load i32, {log}"
            yield f"{t}.m = mul i32 {t}.l, 33"
            yield f"{t}.v = add i32 {t}.m, {t}.y"
            yield f"store i32 {t}.v, {log}"
        case "store":  # A job that loads from the table would race with this.
            yield f"store i32 {t}.y, ptr {t}.p"


def _branch(block, size, random):
    """Without fuel it goes forward, so every function ends."""
    t = f"%e{block}"
    yield f"{t}.x = load i32, ptr {random.choice(VARIABLES)}"
    if block == size - 1 or random.random() < 0.05:
        yield f"ret i32 {t}.x"
        return
    forward = f"label %b{min(block + random.choice((1, 1, 1, 2, 4)), size - 1)}"
    near = [max(0, min(block + random.randint(-3, 2), size - 1)) for _ in range(3)]
    yield f"{t}.f = load i32, ptr %fuel"
    yield f"{t}.g = sub i32 {t}.f, 1"
    yield f"store i32 {t}.g, ptr %fuel"
    yield f"{t}.h = add i32 {t}.x, {t}.g"
    yield f"{t}.low = and i32 {t}.h, 3"
    yield f"{t}.alive = icmp sgt i32 {t}.g, 0"
    yield f"{t}.way = select i1 {t}.alive, i32 {t}.low, i32 3"
    match random.choice(("jump", "branch", "branch", "switch")):
        case "jump":
            yield f"br {forward}"
        case "branch":
            yield f"{t}.c = icmp ne i32 {t}.way, 3"
            yield f"br i1 {t}.c, label %b{near[0]}, {forward}"
        case "switch":
            cases = " ".join(f"i32 {n}, label %b{to}" for n, to in enumerate(near))
            yield f"switch i32 {t}.way, {forward} [ {cases} ]"
