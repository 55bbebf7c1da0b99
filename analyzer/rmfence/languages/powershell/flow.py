"""Control flow: runs blocks, branches and loops. `interpreter` adds commands and calls."""

from collections.abc import Callable
from dataclasses import replace

from rmfence.languages.context import Context, Invocation
from rmfence.languages.powershell import (
    conditions,
    variables,
)
from rmfence.languages.powershell.machine import Machine, State, merged, overlaid
from rmfence.languages.powershell.syntax import Kind, Node
from rmfence.languages.powershell.values import (
    NO_FACTS,
    Facts,
    Test,
    Value,
    both,
    either,
    flat,
    known_set,
    text,
)
from rmfence.model.source import Label, Source


class Flow(Machine):
    def __init__(self, source: Source, context: Context, invocation: Invocation) -> None:
        super().__init__(source, context, invocation)
        self.file: Node | None = None
        self.last_variables = self.state.variables.copy()
        """The script's own, as they were wherever it ended."""
        self.loop_exits: list[list[State]] = []
        self.statements: dict[Kind, Callable[[Node], Value]] = {
            Kind.BLOCK: self._block,
            Kind.IF: self._if,
            Kind.FOREACH: self._foreach,
            Kind.LOOP: self._loop,
            Kind.SWITCH: self._switch,
            Kind.TRY: self._try,
            Kind.JUMP: self._jump,
        }
        self._depending: dict[Facts, dict[str, tuple[Value, Value]]] = {}
        """By a test's proof and a variable: its value after the `if`, and where the test held."""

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
            for name in ends[0].variables.differing(self.state.variables):
                if (value := ends[0].variables.get(name)) is not None:
                    depending = self._depending.setdefault(test.yes, {})
                    depending[name] = self.state.variables[name], value
        return either(*output)

    def _recall_branches(self) -> None:
        """Under a second `if ($x)`, a variable holds what the first one gave it."""
        for proof in filter(self.state.facts.issuperset, self._depending):
            for name, (joined, value) in self._depending[proof].items():
                if self.state.variables.get(name) is joined:
                    self.state.variables[name] = value

    def _as_proved(self, value: Value, start: State) -> Value:
        """A value that leaves a branch takes along what the branch had shown."""
        learnt = self.state.facts - start.facts if value else NO_FACTS
        return either(
            *(
                (Test(both(atom.yes, learnt), both(atom.no, learnt)),)
                if isinstance(atom, Test)
                else known_set(atom, learnt)
                for atom in value
            )
        )

    def _repeat(self, body: Node, skipped: State) -> Value:
        self.loop_exits.append([])
        output = self.evaluate(body) if self.state.is_live else ()
        self.state = merged([skipped, self.state, *self.loop_exits.pop()])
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
        if node.text in ("break", "continue") and self.loop_exits:
            self.loop_exits[-1].append(self.state.given())
        elif node.text == "return":
            frame.output = either(frame.output, self._as_proved(value, State()))
            frame.returns.append(self.state.given())
        if len(self.frames) == 1 and frame.script is self.file:
            self.note_last_variables()
        self.state.is_live = False
        return ()

    def note_last_variables(self) -> None:
        latest = self.state.variables
        if latest:  # A state that nothing reaches has none.
            self.last_variables = overlaid(latest, self.last_variables, lambda n: n not in latest)
