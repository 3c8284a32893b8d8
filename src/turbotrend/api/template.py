"""An empty sheet of daily checks, with headings that are understood."""

COLUMNS = {  # with an example, on a line that the reader passes over
    "Date": "# 2026-03-14",
    "Tail": "G-ABCD",
    "Engine": "1",
    "Engine S/N": "CAE-831234",
    "OAT (°C)": "12",
    "Pressure altitude (ft)": "2000",
    "Torque (%)": "78",
    "Ng (%)": "96.4",
    "TOT (°C)": "655",
    "Engine hours": "4201:23",
    "Cycles": "3120",
    "Oil added (l)": "0.5",
    "Remarks": "wash",
}


def template() -> bytes:
    """An empty sheet of daily checks, with headings that are understood. See docs/guide/sheet.md.

    Returns:
        The bytes of a CSV file, with the mark by which a spreadsheet program knows it for UTF-8.

    Example:
        >>> import turbotrend
        >>> turbotrend.template().decode("utf-8-sig").split(",")[:3]
        ['Date', 'Tail', 'Engine']
    """
    return "".join(",".join(line) + "\r\n" for line in (COLUMNS, COLUMNS.values())).encode("utf-8-sig")
