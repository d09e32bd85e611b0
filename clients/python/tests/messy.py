"""Makes untidy CSV files and options to read them with. Each value names the line that it stands on, as in @7."""

import re

# In these, a comma stands for the file's delimiter.
CELLS = ['"@"', '"@,@"', '"@\n@"', '"@\n\n@"', '"@ ""\n""@"', '@"', '"@"@', " @", "@ ", ' "@\n@"', "", "#N/A", "@é"]
CELLS += ['"#@"', '"@\n#@"', "@ # @", '@ #,"@', '"@"#,"@', '"@\\"\n@"', "@\\\n@", "@\\#", "@\\,@", "'@\n@'", "@\r@"]
LINES = ["", "", "", " ", "\t", "\f", "\xa0", '""', ",", "# @", "  # @", '# "@', '#,"@', '# @,"@"', '@"', ',"@,"', "@"]
LINES += ["@,,", ",@,@", "\udcff", '\udcff"@\n@",@,@']  # that character stands for a byte that is no UTF-8
SEPARATORS = {",": ",", ";": ";", "\t": "\t", "§": "§", r"\s+": " ", "::": "::", None: ","}
OPTIONS = {
    "header": [None, 0, 1, 2, [0, 1]],
    "names": [["a", "b"], ["a", "b", "c"], ["a", "b", "c", "d"]],
    "index_col": [False, 0],
    "usecols": [[0, 1]],
    "skiprows": [1, 2, 3, [1], [0, 2], [2, 3, 5], range(1, 4), [4, 7], lambda row: row % 3 == 2],
    "comment": ["#"],
    "skip_blank_lines": [False],
    "on_bad_lines": ["skip", "skip", "skip", lambda fields: fields[:2], lambda fields: None],
    "quoting": [1, 3],
    "quotechar": ["'"],
    "doublequote": [False],
    "escapechar": ["\\"],
    "skipinitialspace": [True],
    "lineterminator": ["\n", "\r"],
    "nrows": [2, 5],
    "skipfooter": [1, 2],
    "chunksize": [1, 2, 3, 50],
    "engine": ["python", "python", "pyarrow"],
    "encoding": ["utf-8-sig", "utf-16", "cp1252"],
    "encoding_errors": ["ignore", "replace"],
    "sep": list(SEPARATORS),
}
OFTEN = ("skiprows", "comment", "on_bad_lines", "chunksize", "engine")
ARROW_OPTIONS = ("header", "names", "skiprows", "on_bad_lines", "quotechar", "escapechar", "encoding", "engine")


def make(seeded):
    """Returns a file's bytes, and options for `read_csv`."""
    chosen = [name for name in OPTIONS if seeded.random() < (0.4 if name in OFTEN else 0.1)]
    options = {name: seeded.choice(OPTIONS[name]) for name in chosen}
    if callable(options.get("on_bad_lines")):
        options["engine"] = "python"
    elif options.get("engine") == "pyarrow":  # which refuses most others
        options = {name: value for name, value in options.items() if name in ARROW_OPTIONS}
    cells, lines = seeded.sample(CELLS, 2), seeded.sample(LINES, 2)

    def row():
        if seeded.random() < 0.2:
            return seeded.choice(lines)
        width = 3 if seeded.random() < 0.93 else seeded.choice([2, 4, 6])
        return ",".join(seeded.choice(cells) if seeded.random() < 0.12 else "@" for _ in range(width))

    text = "\n".join(row() for _ in range(seeded.randint(4, 14))) + seeded.choice(["", "\n"])
    ends = seeded.choice([["\n"], ["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
    text = re.sub("\n", lambda _: seeded.choice(ends), text.replace(",", SEPARATORS[options.get("sep", ",")]))
    numbered = (line.replace("@", f"@{n}") for n, line in enumerate(re.split(r"(?<=\n)|(?<=\r)(?!\n)", text), 1))
    encoding = options.get("encoding") or seeded.choice(["utf-8"] * 9 + ["utf-8-sig"])
    return "".join(numbered).encode(encoding, "ignore" if encoding == "utf-16" else "surrogateescape"), options


def lines_named(row):
    """Returns the lines that a row's values stood on."""
    return {int(number) for number in re.findall(r"@(\d+)", str(row))}
