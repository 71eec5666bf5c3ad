import json
import os

import click


@click.command("schema", short_help="Print the JSON Schema of an input file.")
@click.argument("name", required=False)
@click.option("--write", "folder", type=click.Path(file_okay=False), help="Write the schemas to this folder instead.")
def command(name: str | None, folder: str | None) -> None:
    """Print one schema, such as project, infra, profile or overlay. With no name, all, as one JSON object by name.

    \b
    Examples:
      tao-compile schema infra
      tao-compile schema --write .schemas
    """
    from tao_compile.diagnostics.hints import choose
    from tao_compile.project.editing import replace_file
    from tao_compile.project.schemas import schema_files

    schemas = {file.removesuffix(".json"): text for file, text in schema_files().items()}
    if name is not None and name not in schemas:
        raise click.UsageError(f"There is no schema `{name}`. {choose(name, schemas)}")
    if not folder:
        whole = {one: json.loads(text) for one, text in schemas.items()}
        click.echo(json.dumps(whole[name] if name else whole, indent=2))
        return
    try:
        os.makedirs(folder, exist_ok=True)
        for one in [name] if name else schemas:
            replace_file(os.path.join(folder, f"{one}.json"), schemas[one])
    except OSError as problem:
        raise click.ClickException(f"cannot write to {folder}: {problem.strerror}") from None
