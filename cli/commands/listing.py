import click

from .. import options


@click.command("list")
@options.as_json
def listing(as_json: bool) -> None:
    """List the strategies, their settings, and the built-in scenarios."""
    from ...harness.commands.listing import catalogue
    from ...results.export.terminal import show
    from ...results.tables.table import Cell, TextTable
    from ..display import print_json

    known = catalogue()
    if as_json:
        print_json(known)
        return
    for kind, title in (("builtin", "Strategies"), ("peer", "Libraries and plug-ins")):
        rows = []
        for entry in (each for each in known["strategies"] if each["kind"] == kind):
            missing = "" if entry["available"] else f" Needs: pip install {entry['package']}"
            names = ", ".join([entry["name"], *entry["aliases"]])
            rows.append(
                [Cell(names, "" if missing else "good"), Cell(entry["description"] + missing)]
            )
            for p in entry["parameters"]:
                default = "from the scene" if p["default"] is None else p["default"]
                rows.append(
                    [Cell(f"  {p['name']}="), Cell(f"{p['help']} (default: {default})", "faint")]
                )
        if rows:
            show(TextTable(title, [], rows, labels=2))
    rows = [[Cell(each["name"], "good"), Cell(each["description"])] for each in known["scenarios"]]
    show(TextTable("Scenarios", [], rows, labels=2))
