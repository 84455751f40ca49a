"""The exported script: the SDK export of the battery, its catalogue, and a command line that prints advice."""

import inspect
from collections.abc import Iterator

from batteries.data.request import DEFAULT_FIELD
from batteries.design.battery import Battery
from batteries.design.policy import Answer
from batteries.formats.python.write.decisions import reads_fields
from batteries.formats.python.write.layout import INDENT, Code, around, call, dict_of, docstring, lines, literal
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.sdk import sdk_module
from batteries.patterns.context.catalogue import INSPECTED, INTENT, SCOPE, STATUS, Catalogue, Need, catalogue_of
from batteries.patterns.context.paths import path_fault
from batteries.patterns.script_parts import add_reply_check, reserve

_USAGE = (
    "Run it with a request, as text or a JSON object, on standard input or in --input FILE. It prints one JSON object "
    "of advice on what to read, and never authorises work. Exit codes: 0 advice given, 2 bad input, 3 the key, the "
    "service or the reply failed."
)
_IMPORTS = ("argparse", "json", "logging", "pathlib", "queue", "re", "sys", "threading")
_NAMES = (
    *("BUNDLES", "MANDATORY", "BUDGET_SECONDS", "FIELDS", "path_fault", "inside", "advise", "unavailable"),
    *("fetch", "classify", "repository", "read_input", "main"),
)

_SCRIPT = f'''
def inside(root: pathlib.Path, paths: list[str], diagnostics: list[str]) -> list[str]:
    """The paths that stay in the repository, with links followed. The others become diagnostics."""
    kept = []
    for path in dict.fromkeys(paths):
        try:
            fault = path_fault(path)
            if not fault and not (root / path.replace("\\\\", "/")).resolve().is_relative_to(root.resolve()):
                fault = "leads out of the repository"
        except (OSError, RuntimeError):
            fault = "cannot be followed"
        if fault:
            diagnostics.append(f"Rejected: {{path!r}} {{fault}}.")
        else:
            kept.append(path)
    return kept


def unavailable(cause: str, root: pathlib.Path) -> dict[str, Any]:
    """No class is made up. The agent carries on with the mandatory files."""
    diagnostics = [cause]
    return {{
        "status": "unavailable",
        "intent": None,
        "scope": None,
        "matched_bundles": [],
        "paths": [],
        "evidence": {{"{INSPECTED}": False}},
        "mandatory": inside(root, MANDATORY, diagnostics),
        "diagnostics": diagnostics,
        "authorizes_work": False,
    }}


def fetch(state: Any, budget: float) -> ts.SystemOneResponse | str:
    """A sound reply, or why there is none. An error's own text may quote the request, so it is never passed on."""
    try:
        with ts.TypeSafeClient(timeout=budget * 2 / 3, retry=ts.RetryPolicy(max_retries=1, timeout=budget)) as client:
            return checked(client.system_one(state, QUESTIONS, model=MODEL), QUESTIONS)
    except BadReplyError as error:
        return str(error)
    except ts.TypeSafeAPIError as error:
        return f"The service gave no usable reply (HTTP {{error.status}})."
    except Exception as error:  # noqa: BLE001  (a traceback could quote the request)
        if type(error) is ts.TypeSafeError:
            return "No request was made. Check TYPESAFE_API_KEY."
        return f"The request failed ({{type(error).__name__}})."


def classify(state: Any, root: pathlib.Path, budget: float = BUDGET_SECONDS, meta: object = None) -> dict[str, Any]:
    """The advice for a state. Rules that read a field look in `meta` first."""
    # The SDK's timeout starts again with every byte received, so only a clock of our own keeps to the budget.
    replies: queue.SimpleQueue[ts.SystemOneResponse | str] = queue.SimpleQueue()
    threading.Thread(target=lambda: replies.put(fetch(state, budget)), daemon=True).start()
    try:
        reply = replies.get(timeout=budget)
    except queue.Empty:
        reply = f"No reply came within {{budget:g}} seconds."
    return unavailable(reply, root) if isinstance(reply, str) else advise(read_answers(reply), state, meta, root)


def repository() -> pathlib.Path:
    here = pathlib.Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def read_input(file: pathlib.Path | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The state to send, and all that was given. Text fills the first field; other fields default to empty text."""
    data = file.read_bytes() if file else sys.stdin.buffer.read()
    text, first = data.decode(json.detect_encoding(data)).strip(), (*FIELDS, "{DEFAULT_FIELD}")[0]
    given = json.loads(text) if re.match(r'{{\\s*["}}]', text) else {{first: text}}
    state = {{name: given.get(name, "") for name in FIELDS}} or given
    if not next(iter(state.values()), None):
        raise ValueError
    return state, given


def main() -> int:
    parser = argparse.ArgumentParser(description="Advise which files to read for a request.")
    parser.add_argument("--input", type=pathlib.Path, metavar="FILE", help="default: standard input")
    parser.add_argument("--root", type=pathlib.Path, default=repository(), help="default: the repository you are in")
    parser.add_argument("--budget", type=float, default=BUDGET_SECONDS, metavar="SECONDS")
    options = parser.parse_args()
    if not 0 < options.budget <= 600:
        parser.error("--budget takes up to 600 seconds")
    try:
        state, given = read_input(options.input)
    except (OSError, ValueError, RecursionError):
        cause = f"The input must be readable Unicode: a request as text, or a JSON object with the fields {{FIELDS}}."
        print(json.dumps(unavailable(cause, options.root)))
        return 2
    advice = classify(state, options.root, options.budget, given)
    print(json.dumps(advice))
    return 3 if advice["intent"] is None else 0
'''
_QUIET = """
# The SDK logs bodies at DEBUG. Unlike a level, a filter holds whatever TYPESAFE_LOG_LEVEL or a caller sets.
logging.getLogger("typesafe_sdk").addFilter(lambda record: record.levelno > logging.DEBUG)
"""


def write_script(battery: Battery, measured: str) -> str:
    catalogue, module = catalogue_of(battery), sdk_module(battery, [_USAGE, *filter(None, [measured])])
    reserve(module, (*_NAMES, *(name for name in _IMPORTS if name != "json")))
    constants: dict[str, Code] = {
        "BUNDLES: dict[str, list[str]]": literal({bundle.name: list(bundle.paths) for bundle in catalogue.bundles}),
        "MANDATORY: list[str]": literal(list(catalogue.mandatory)),
        "FIELDS: list[str]": literal(list(battery.fields)),
        "BUDGET_SECONDS": literal(float(catalogue.budget_seconds)),
    }
    module.add([*(row for name, code in constants.items() for row in lines(around(f"{name} = ", code))), _QUIET])
    module.add(_advising(module, catalogue))
    add_reply_check(module)
    module.add([inspect.getsource(path_fault)])
    module.add([_SCRIPT], *_IMPORTS)
    # The policy's helpers come last in a module, and have to be defined before it runs.
    return f'{module.text()}\n\nif __name__ == "__main__":\n{INDENT}sys.exit(main())\n'


def _advising(module: Module, catalogue: Catalogue) -> Iterator[str]:
    policy, printer = module.battery.policy, module.printer()

    def outcome(decision: str) -> str:
        return f"outcomes[{literal(policy.decision(decision).name)}]"

    def holds(need: Need) -> str:
        yes = [o.name for o in policy.decision(need.decision).outcomes if o.id == need.yes]
        return f"{outcome(need.decision)} == {literal(yes[0])}" if yes else "False"

    parameters = [f"t: {module.names.dataclass}", "state: object", "meta: object", "root: pathlib.Path"]
    yield from lines(around("", call("def advise", parameters), " -> dict[str, Any]:"))
    yield from docstring(["Several bundles may match. They are listed even if the status is uncertain."], 1)
    yield f"{INDENT}outcomes = decide({'t, state, meta' if reads_fields(policy) else 't'})"
    if reads_fields(policy):
        yield from lines(around("used = ", literal([policy.decision(d).name for d in catalogue.decisions])), 1)
        yield f'{INDENT}if any(outcomes[name] == "undecided" for name in used):'
        yield f'{INDENT * 2}return unavailable("The input lacks a field that a rule reads.", root)'
    yield from lines(around("needed = ", dict_of({bundle.name: holds(bundle) for bundle in catalogue.bundles})), 1)
    yield f"{INDENT}matched = [name for name in needed if needed[name]]"
    yield f"{INDENT}diagnostics: list[str] = []"
    others: dict[str, Code] = {d.name: outcome(d.id) for d in policy.decisions if d.id not in catalogue.decisions}
    advice: dict[str, Code] = {
        "status": outcome(STATUS),
        **{q: f"{printer.operand(Answer(question=q, measure='pick'))}.name" for q in (INTENT, SCOPE)},
        "matched_bundles": "matched",
        "paths": "inside(root, [path for name in matched for path in BUNDLES[name]], diagnostics)",
        "evidence": dict_of({flag.name: holds(flag) for flag in catalogue.evidence} | {INSPECTED: "False"}),
        "mandatory": "inside(root, MANDATORY, diagnostics)",
        "diagnostics": "diagnostics",
        "authorizes_work": "False",
    }
    yield from lines(around("return ", dict_of(advice | ({"outcomes": dict_of(others)} if others else {}))), 1)
