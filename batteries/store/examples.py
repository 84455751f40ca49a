"""The stored versions of batteries that have examples."""

from batteries.store.workspace import Workspace


def versions_with_examples(workspace: Workspace) -> list[tuple[str, int]]:
    """List batteries' ids and versions: for each wording that may have examples, the newest version that has it."""
    query = (
        "SELECT battery, max(version) FROM battery_versions WHERE contains(body, '\"examples\"') "
        "GROUP BY battery, json_extract_string(body, ['$.questions', '$.fields']) ORDER BY ALL"
    )
    return [(battery, version) for battery, version in workspace.rows(query)]
