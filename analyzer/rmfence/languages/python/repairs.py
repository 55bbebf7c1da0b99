"""Proposes the helper calls that would make a deletion safe."""

import ast
from collections.abc import Iterator

from rmfence.languages.python import paths
from rmfence.languages.python.facts import Fact, Key, Kind
from rmfence.languages.python.feeds import goes_deep, walk_behind
from rmfence.languages.python.frames import Event
from rmfence.languages.python.modules import Module
from rmfence.languages.python.values import Text, canonical
from rmfence.languages.python.walks import Walk
from rmfence.model.deletion import Removes
from rmfence.model.fix import CallHelper, Fix, Remedy, Step
from rmfence.model.places import REFUSED_BY_HELPER, place_of
from rmfence.model.target import Target, literal


class Repairs:
    """A rewrite serves every value and caller of a call, so all of a file's events are weighed."""

    def __init__(self, home: Module, events: list[Event]) -> None:
        self._home = home
        self._moves_about = "chdir" in home.source.text
        self._by_call: dict[ast.AST, list[Event]] = {}
        self._bases: dict[ast.AST, str | None] = {}
        self._tree_deletes: dict[ast.AST, dict[Step, None]] = {}
        self._feed_other_tree_deletes: set[ast.AST] = set()
        for event in events:
            self._by_call.setdefault(event.node, []).append(event)
            walk = walk_behind(event.path)
            if walk is None or event.removes is not Removes.TREE or event.by_helper:
                continue
            if event.step and self._is_ours(event.step):
                self._tree_deletes.setdefault(walk.node, {})[event.step] = None
            else:
                self._feed_other_tree_deletes.add(walk.node)

    def _is_ours(self, step: Step) -> bool:
        return step.span.path == self._home.path

    def fixes(self, event: Event, walk: Walk | None) -> Iterator[Fix]:
        call = event.step if event.step and self._is_ours(event.step) else None
        base = self._agreed_base(event) if call or event.by_helper else None
        if event.by_helper and base and not event.within and event.frame.module is self._home:
            call = CallHelper(event.frame.span(event.node), event.deleter.rpartition(".")[2])
        contained = (call._replace(within=base),) if call and base else ()

        if walk and goes_deep(walk):
            if steps := self._stop_walk(event, walk):
                yield Fix(Remedy.STOP_AT_LINKS, steps, safe=not walk.follows_on_request)
            elif contained:
                yield Fix(Remedy.STOP_AT_LINKS, contained, safe=not walk.follows_on_request)
        if call is None:
            return
        target = Target(event.path.key, event.path.empty_is_current_folder)
        place = None if walk else place_of(target)
        is_tree = event.removes is Removes.TREE
        safe = not (is_tree and (self._moves_about or place is not None))
        helped = contained or (call,)
        yield Fix(Remedy.USE_HELPER, helped, safe)
        if contained:
            yield Fix(Remedy.CONTAIN_INPUT, contained, safe)
        if contained or (is_tree and (place is None or place in REFUSED_BY_HELPER)):
            yield Fix(Remedy.CONTAIN_TREE, helped, safe)
        if is_tree and walk is None and (contained or event.path.whole):
            yield Fix(Remedy.REFUSE_EMPTY, helped, safe)
        if is_tree and not (walk and goes_deep(walk)):
            yield Fix(Remedy.STOP_AT_LINKS, helped, safe)

    def _stop_walk(self, event: Event, walk: Walk) -> tuple[Step, ...]:
        steps: list[Step] = [walk.step] if walk.step else []
        # A mount that no longer counts as a folder is handled as a file: a move would empty it.
        if walk.descents and walk.node not in self._feed_other_tree_deletes:
            tests = event.frame.run.folder_tests
            is_tested = all(
                key in tests and all(Fact(Kind.FOLDER, key) in way for way in facts)
                for key, facts in walk.descents
            )
            if is_tested:
                steps += [step for key, _ in walk.descents for step in tests[key]]
        if not steps or not all(map(self._is_ours, steps)):
            return ()
        return (*dict.fromkeys(steps), *self._tree_deletes.get(walk.node, ()))

    def _agreed_base(self, event: Event) -> str | None:
        """Source text for a folder that every value of the call is meant to lie in."""
        if isinstance(event.node, ast.Call) and any(k.arg == "dir_fd" for k in event.node.keywords):
            return None
        if event.node not in self._bases:
            bases = {_spelled_base(each) for each in self._by_call[event.node]}
            is_agreed = len(bases) == 1 and isinstance(event.node, ast.Call)
            self._bases[event.node] = bases.pop() if is_agreed else None
        return self._bases[event.node]


def _spelled_base(event: Event) -> str | None:
    key = _base(event)
    if not key:
        return None
    frame = event.frame
    visible = {
        name: value for (scope, name), value in frame.run.static.items() if scope is frame.module
    }
    if frame.run.top_level is not None and frame.run.top_level.module is frame.module:
        visible |= {
            n: v for n, v in frame.run.top_level.state.variables.items() if isinstance(n, str)
        }
    visible |= {n: v for n, v in event.state.variables.items() if isinstance(n, str)}
    # Only a name that the function itself uses is sure to mean the same in it.
    used = frame.function.words if frame.function else visible
    for name, value in visible.items():
        if name in used and len(value) == 1 and isinstance(value[0], Text) and value[0].key == key:
            return name
    spelled = literal(key)
    return (
        None if spelled is None or '"' in spelled or not spelled.isprintable() else f'"{spelled}"'
    )


def _base(event: Event) -> Key | None:
    """The root that the script checks against, lists, or joins the last unknown name to."""
    path = event.path
    if walk := walk_behind(path):
        return walk.root.key
    roots = {
        fact.other
        for way in event.state.facts
        for fact in way
        if fact.kind is Kind.INSIDE and fact.subject == path.key
    }
    if roots:
        return roots.pop() if len(roots) == 1 else None
    inputs = Target(path.parts).joined_inputs
    end = path.parts.index(inputs[0]) + 1 if inputs else len(path.parts)
    base, name = paths.split_name(canonical(path.parts[:end]))
    return None if ".." in str(Target(name)) else base
