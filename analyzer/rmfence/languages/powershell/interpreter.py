"""Runs a script on symbolic values: statements, commands and function calls."""

import re
from collections.abc import Callable
from dataclasses import replace

from rmfence.languages.context import Context, Invocation
from rmfence.languages.powershell import (
    conditions,
    expressions,
    external,
    members,
    parameters,
    variables,
)
from rmfence.languages.powershell.binding import Bound, Signature, bind
from rmfence.languages.powershell.cmdlets import CMDLETS
from rmfence.languages.powershell.machine import Frame, Machine, State, merged
from rmfence.languages.powershell.parser import parse
from rmfence.languages.powershell.prefilter import names_deleter
from rmfence.languages.powershell.recorder import without_first_levels
from rmfence.languages.powershell.syntax import Kind, Node
from rmfence.languages.powershell.values import (
    Facts,
    Items,
    Test,
    Value,
    both,
    constant,
    either,
    flat,
    known_set,
    slashed,
    text,
    texts,
    with_wildcards,
)
from rmfence.model.deletion import Analysis, Gap
from rmfence.model.source import Label, Source
from rmfence.model.target import Origin, Unknown

_MOST_STEPS = 400_000
_MOST_FRAMES = 12
# Three levels show what a hand-written recursion does to the entries of an entry.
_MOST_REENTRIES = 3
_LOADERS = ("import-module", "ipmo", "invoke-expression", "iex")
_VERB_NOUN = re.compile(r"[a-z]+-\w+")
_EXPRESSIONS: dict[Kind, Callable[[Machine, Node], Value]] = {
    Kind.TEXT: lambda _, node: text(node.text),
    Kind.TYPE: lambda _, node: text(node.text),
    Kind.SCRIPT: lambda _, node: (node,),
    Kind.VARIABLE: variables.read,
    Kind.SPLAT: variables.read,
    Kind.STRING: expressions.string,
    Kind.ARRAY: expressions.array,
    Kind.TABLE: expressions.table,
    Kind.INDEX: expressions.index,
    Kind.CAST: expressions.cast,
    Kind.UNARY: expressions.unary,
    Kind.BINARY: expressions.binary,
    Kind.ASSIGN: expressions.assignment,
    Kind.MEMBER: members.member,
    Kind.METHOD: members.method,
}


class _TooLongError(Exception):
    pass


class Interpreter(Machine):
    def __init__(self, source: Source, context: Context, invocation: Invocation) -> None:
        super().__init__(source, context, invocation)
        self._steps = 0
        self._depending: dict[str, tuple[Facts, Value, Value]] = {}
        """By variable: a test's proof, the value after its `if`, and the value where it held."""
        self._file: Node | None = None
        self._last_variables: dict[str, Value] = {}
        self._entered: set[Node] = set()
        self._loop_exits: list[list[State]] = []
        self._statements: dict[Kind, Callable[[Node], Value]] = {
            Kind.BLOCK: self._block,
            Kind.IF: self._if,
            Kind.FOREACH: self._foreach,
            Kind.LOOP: self._loop,
            Kind.SWITCH: self._switch,
            Kind.TRY: self._try,
            Kind.JUMP: self._jump,
            Kind.PIPELINE: self._pipeline,
            Kind.COMMAND: self._command,
            Kind.DAMAGED: self._damaged,
            Kind.FUNCTION: lambda _: (),
        }

    def analyse(self) -> Analysis:
        try:
            script, errors = parse(self.source.text)
            self._note_errors(errors)
            self._run_file(script)
        except (RecursionError, _TooLongError):
            span = self.source.span(0, min(1, len(self.source.text)))
            self.gaps.append(Gap(span, "the script is too long or too deeply nested to follow"))
        gaps = {gap.span.line: gap for gap in self.gaps}
        return Analysis(without_first_levels(self.deletions), list(gaps.values()))

    def _note_errors(self, errors: list[tuple[int, int]]) -> None:
        code = self.source.text
        for start, end in errors:
            first = code.rfind("\n", 0, start) + 1
            last = code.find("\n", max(start, end - 1))
            if names_deleter(code[first : last if last >= 0 else len(code)]):
                self.gaps.append(Gap(self.source.span(start, end), "this could not be parsed"))

    def _run_file(self, script: Node) -> None:
        self._file = script
        nodes = list(script.walk())
        self._survey(nodes)
        self._call(script, parameters.from_invocation(self, script), Origin.ARGUMENT)
        # What nothing here calls may be called from elsewhere, with the script's variables set.
        known = self._last_variables
        called = {
            n.children[0].text.lower() for n in nodes if n.kind is Kind.COMMAND and n.children
        }
        inner = {self.functions[name] for name in called & self.functions.keys()}
        for node in sorted((n for n in nodes if n.kind is Kind.SCRIPT), key=inner.__contains__):
            if node not in self._entered:
                self.state = State(dict(known))
                self._call(node, None, Origin.PARAMETER)

    def _survey(self, nodes: list[Node]) -> None:
        self.loads_others = self.source.path.lower().endswith(".psm1")
        for node in nodes:
            if node.kind is Kind.FUNCTION:
                self.functions[node.text] = node.children[0]
            elif node.kind is Kind.ASSIGN:
                names = (n.text for n in node.children[0].walk() if n.kind is Kind.VARIABLE)
                self.assigned.update(map(variables.plain_name, names))
            elif node.kind in (Kind.PARAMETER, Kind.FOREACH):
                self.assigned.add(node.text)
            elif node.kind is Kind.COMMAND and node.children:
                self.loads_others |= node.text == "." or node.children[0].text.lower() in _LOADERS

    def evaluate(self, node: Node) -> Value:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooLongError
        if expression := _EXPRESSIONS.get(node.kind):
            return expression(self, node)
        if statement := self._statements.get(node.kind):
            return statement(node)
        before = self.state.given()
        for child in node.children:
            self.evaluate(child)
            if not self.state.is_live:
                self.state = before.given()
        return self.unknown(node)

    def _block(self, node: Node) -> Value:
        frame, output = self.frames[-1], []
        outer = frame.statement
        is_expression = self.source.text.startswith("$(", node.start)
        for statement in node.children:
            if not self.state.is_live:
                break
            frame.statement = outer if is_expression else statement
            value = self.evaluate(statement)
            if statement.kind is not Kind.ASSIGN and self.state.is_live:
                output.append(value)
        frame.statement = outer
        return either(*output)

    def _test(self, node: Node) -> Test:
        return conditions.truth(self.evaluate(node), self.span(node))

    def _if(self, node: Node) -> Value:
        condition, *branches = node.children
        test = self._test(condition)
        start, ends, output = self.state, [], []
        for branch, facts in zip(branches, (test.yes, test.no), strict=True):
            self.state = start.given(facts)
            if self.state.is_live:
                self._recall_branches()
                output.append(self._as_proved(self.evaluate(branch), start))
                ends.append(self.state)
        self.state = merged(ends)
        if condition.kind is Kind.VARIABLE and test.yes and len(ends) == 2 and ends[0].is_live:
            for name, value in ends[0].variables.items():
                if value is not self.state.variables[name]:
                    self._depending[name] = test.yes, self.state.variables[name], value
        return either(*output)

    def _recall_branches(self) -> None:
        """Under a second `if ($x)`, a variable holds what the first one gave it."""
        for name, (proof, joined, value) in self._depending.items():
            if self.state.variables.get(name) is joined and proof <= self.state.facts:
                self.state.variables[name] = value

    def _as_proved(self, value: Value, start: State) -> Value:
        """A value that leaves a branch takes along what the branch had shown."""
        learnt = self.state.facts - start.facts
        return either(
            *(
                (Test(both(atom.yes, learnt), both(atom.no, learnt)),)
                if isinstance(atom, Test)
                else known_set(atom, learnt)
                for atom in value
            )
        )

    def _repeat(self, body: Node, skipped: State) -> Value:
        self._loop_exits.append([])
        output = self.evaluate(body) if self.state.is_live else ()
        self.state = merged([skipped, self.state, *self._loop_exits.pop()])
        return output

    def _foreach(self, node: Node) -> Value:
        items, body = node.children
        values = flat(self.evaluate(items)) or self.unknown(items)
        skipped = self.state.given()
        variables.assign(self, node.text, values)
        return self._repeat(body, skipped)

    def _loop(self, node: Node) -> Value:
        condition, body = node.children
        if node.text:
            output = self._repeat(body, State(is_live=False))
            test = self._test(condition)
            self.learn((test.yes if node.text == "until" else test.no) or ())
            return output
        test = self._test(condition)
        skipped = self.state.given(test.no)
        self.state = self.state.given(test.yes)
        output = self._repeat(body, skipped)
        if self.state.is_live:
            self.learn(self._test(condition).no or ())
        return output

    def _switch(self, node: Node) -> Value:
        subject, *clauses = node.children
        value = either(*map(self.evaluate, subject.children))
        start, output = self.state, []
        has_default = any(label.text.lower() == "default" for label in clauses[::2])
        ends = [] if has_default else [start]
        for label, body in zip(clauses[::2], clauses[1::2], strict=True):
            test = conditions.compared("-eq", value, text(label.text), self.span(label))
            is_default = label.text.lower() == "default"
            self.state = start.given(frozenset() if is_default or not test else test.yes)
            self.state.variables["_"] = flat(value) or self.unknown(subject)
            output.append(self._repeat(body, State(is_live=False)))
            ends.append(self.state)
        self.state = merged(ends)
        return either(*output)

    def _try(self, node: Node) -> Value:
        body, last, *handlers = node.children
        start = self.state.given()
        output = [self.evaluate(body)]
        ends = [self.state]
        failed = merged([start, self.state.given()]) if self.state.is_live else start
        location = failed.location
        if location.change and location != start.location:
            label = Label(self.span(location.change), "if this fails, the script carries on")
            failed.location = replace(location, astray=label)
        for handler in handlers:
            self.state = failed.given()
            self.state.variables["_"] = self.unknown(handler)
            output.append(self.evaluate(handler))
            ends.append(self.state)
        self.state = merged(ends)
        is_live = self.state.is_live
        self.state = self.state if is_live else failed
        self.evaluate(last)
        self.state.is_live &= is_live
        return either(*output)

    def _jump(self, node: Node) -> Value:
        value = either(*map(self.evaluate, node.children))
        frame = self.frames[-1]
        if node.text in ("break", "continue") and self._loop_exits:
            self._loop_exits[-1].append(self.state.given())
        elif node.text == "return":
            frame.output = either(frame.output, self._as_proved(value, State()))
            frame.returns.append(self.state.given())
        if len(self.frames) == 1 and frame.script is self._file:
            self._last_variables = {**self._last_variables, **self.state.variables}
        self.state.is_live = False
        return ()

    def _pipeline(self, node: Node) -> Value:
        value: Value | None = None
        for stage in node.children:
            is_command = stage.kind is Kind.COMMAND
            value = self._command(stage, value) if is_command else self.evaluate(stage)
        return value or ()

    def _damaged(self, node: Node) -> Value:
        (command,) = node.children
        name = command.children[0].text.lower() if command.children else ""
        function = self.functions.get(name)
        if names_deleter(name) or (function and names_deleter(self.spelling(function))):
            self.gaps.append(Gap(self.span(node), "the operands could not be parsed"))
        return self.unknown(node)

    def _command(self, node: Node, piped: Value | None = None) -> Value:
        callee = self.evaluate(node.children[0])
        name = (constant(callee) or "").lower()
        is_qualified = name.startswith("microsoft.powershell.")
        name = name.rpartition("\\")[2] if is_qualified else name
        script = None if is_qualified else self.functions.get(name)
        script = callee[0] if callee and isinstance(callee[0], Node) else script
        if script:
            bound = bind(self, node, parameters.signature_of(script), piped)
            return self._call(script, bound, Origin.PARAMETER, keeps_variables=node.text == ".")
        if name in CMDLETS and not self._is_unix_rm(name, node):
            signature, handler = CMDLETS[name]
            return handler(self, bind(self, node, signature, piped))
        if name in ("invoke-expression", "iex"):
            bound = bind(self, node, Signature.of("command"), piped)
            external.run_text(self, node, bound.get("command") or piped or ())
        elif name in ("start-process", "saps", "start"):
            self._start_process(node)
        elif _VERB_NOUN.fullmatch(name):
            self._other_cmdlet(node, piped)
        else:
            words = external.spread(self, callee, node.children[0])
            words += external.words_of(self, node.children[1:])
            return external.run_program(self, node, words, piped)
        return self.unknown(node)

    def _is_unix_rm(self, name: str, node: Node) -> bool:
        """On Linux and macOS `rm` is no alias, and only the program accepts `-rf`."""
        options = (word.text for word in node.children if word.kind is Kind.OPTION)
        return name == "rm" and any(re.fullmatch(r"rfv?|frv?|f|-\w+", each) for each in options)

    def _start_process(self, node: Node) -> None:
        signature = Signature.of("filepath argumentlist", "verb", "wait nonewwindow passthru")
        bound = bind(self, node, signature, None)
        words = external.spread(self, bound.get("filepath"), node)
        for word in external.spread(self, bound.get("argumentlist"), node):
            words += external.split_line(word[0])
        external.run_program(self, node, words, None)

    def _other_cmdlet(self, node: Node, piped: Value | None) -> None:
        """A command that we do not know is taken to run the script blocks that it is given."""
        bound = bind(self, node, Signature(), piped)
        passed = bound.values.pop("argumentlist", None) or bound.values.pop("args", ())
        listed = passed[0].members if passed and isinstance(passed[0], Items) else (passed,)
        for block in either(*bound.values.values(), *bound.rest):
            if isinstance(block, Node):
                before = self.state.given()
                names = parameters.signature_of(block).positional
                inner = Bound(node, None, dict(zip(names, listed, strict=False)), is_partial=True)
                inner.rest = list(listed) if passed else []
                self._call(block, inner, Origin.PARAMETER, keeps_variables=True)
                self.state = merged([before, self.state])

    def run_inline(self, script: Node, current: Value) -> Value:
        self._entered.add(script)
        if len(self.frames) > _MOST_FRAMES * 2:
            return self.unknown(script)
        frame = self.frames[-1]
        outer = frame.returns, frame.output, self.state.variables.get("_"), self.state.facts
        frame.returns, frame.output = [], ()
        self.state.variables["_"] = current
        output = either(self.evaluate(script.children[0]), frame.output)
        self.state = merged([self.state, *frame.returns])
        frame.returns, frame.output, previous, self.state.facts = outer
        self.state.variables["_"] = previous or self.unknown(script)
        return output

    def _call(
        self, script: Node, bound: Bound | None, origin: Origin, *, keeps_variables: bool = False
    ) -> Value:
        reentries = sum(frame.script is script for frame in self.frames)
        is_costly = self._steps > _MOST_STEPS // 8 and script in self._entered
        if is_costly and not names_deleter(self.spelling(script)):
            return self.unknown(script)
        if reentries >= _MOST_REENTRIES or len(self.frames) >= _MOST_FRAMES:
            return self.unknown(script)
        self._entered.add(script)
        given = either(*bound.values.values(), *bound.rest, bound.piped or ()) if bound else ()
        passed = frozenset(with_wildcards(slashed(each.parts)) for each in texts(given))
        frame = Frame(script, bound.command if bound and self.frames else None, passed)
        outer = self.state.given()
        self.frames.append(frame)
        self._bind_automatic(script, bound, origin)
        parameters.declare(self, script, bound, origin)
        loops, self._loop_exits = self._loop_exits, []
        output = either(self.evaluate(script.children[0]), frame.output)
        self._loop_exits = loops
        self.frames.pop()
        self.state = merged([self.state, *frame.returns])
        if origin is Origin.ARGUMENT:
            self._last_variables = {**self._last_variables, **self.state.variables}
        if not keeps_variables:
            inner = self.state.variables
            kept = {n: v for n, v in inner.items() if n in frame.shared or n.startswith("env:")}
            self.state.variables, self.state.is_strict = outer.variables | kept, outer.is_strict
        return output

    def _bind_automatic(self, script: Node, bound: Bound | None, origin: Origin) -> None:
        if bound and (bound.rest or not bound.is_partial):
            self.state.variables["args"] = (Items(tuple(bound.rest)),)
        else:
            self.state.variables["args"] = text(
                Unknown(origin, "$args", None, origin is Origin.ARGUMENT)
            )
        if bound and bound.piped:
            self.state.variables["_"] = self.state.variables["input"] = flat(bound.piped)
