import click

from .. import options


@click.command("list")
@options.as_json
def listing(as_json: bool) -> None:
    """List the strategies, their settings, the built-in scenarios and their properties."""
    from ...harness.commands.listing import catalogue
    from ...results.export.terminal import show
    from ...results.tables.table import Cell, TextTable
    from ..display import print_json

    contents = catalogue()
    if as_json:
        print_json(contents)
        return
    for kind, title in (("builtin", "Strategies"), ("peer", "Libraries and plug-ins")):
        rows = []
        for entry in (each for each in contents["strategies"] if each["kind"] == kind):
            install_hint = "" if entry["available"] else f" Needs: pip install {entry['package']}"
            names = ", ".join([entry["name"], *entry["aliases"]])
            rows.append(
                [
                    Cell(names, "" if install_hint else "good"),
                    Cell(entry["description"] + install_hint),
                ]
            )
            for parameter in entry["parameters"]:
                default = "from the scene" if parameter["default"] is None else parameter["default"]
                rows.append(
                    [
                        Cell(f"  {parameter['name']}="),
                        Cell(f"{parameter['help']} (default: {default})", "faint"),
                    ]
                )
        if rows:
            show(TextTable(title, [], rows, labels=2))
    for key, title in (
        ("scenarios", "Scenarios"),
        ("properties", "Properties, for --vary and --set"),
    ):
        rows = [[Cell(each["name"], "good"), Cell(each["description"])] for each in contents[key]]
        show(TextTable(title, [], rows, labels=2))
