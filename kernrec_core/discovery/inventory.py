"""Ask plugins what they offer, and note what is wrong with them instead of failing."""

import inspect
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

import pluggy

from kernrec_core import hookspecs
from kernrec_core.errors import cause, suggest

_HOOKS = {name: name.removeprefix("kernrec_") for name in vars(hookspecs) if name.startswith("kernrec_")}
#: The kinds of component that users name. The other hooks furnish the command line and recipes.
KINDS = tuple(kind for kind in _HOOKS.values() if kind not in ("commands", "sources"))


@dataclass(frozen=True)
class Offer:
    """A component's class, or the "module:Class" string that stands for it, and who supplies it."""

    target: type | str
    package: str
    version: str | None = None

    @property
    def built_in(self) -> bool:
        return self.package == "kernrec"

    def load(self) -> Any:
        return resolve_name(self.target) if isinstance(self.target, str) else self.target


@dataclass
class Inventory:
    """Every claim to a name, by kind, and a sentence on each thing that was wrong."""

    offers: dict[str, dict[str, list[Offer]]] = field(default_factory=lambda: defaultdict(dict))
    #: Faults that cost us components, so that they may explain why a name is unknown.
    failures: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    modules: list[object] = field(default_factory=list)

    def add(self, plugin: object, package: str, version: str | None = None) -> None:
        """Call a plugin's hooks. Each plugin has a manager to itself, so that its faults stay its own."""
        wanted = getattr(plugin, "KERNREC_HOOK_VERSION", 1)
        if wanted != hookspecs.HOOK_VERSION:
            self.failures.append(
                f"The plugin {package} is written for version {wanted!r} of the hooks, but this kernrec has "
                f"version {hookspecs.HOOK_VERSION}. Upgrade the older of the two."
            )
            return
        manager = pluggy.PluginManager("kernrec")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(plugin)
        except pluggy.PluginValidationError as error:
            self.failures.append(f"The plugin {package} has a hook with the wrong signature: {cause(error)}")
            return
        self.modules.append(plugin)
        self._note_stray_hooks(manager, plugin, package)
        for hook, kind in _HOOKS.items():
            try:
                for answer in getattr(manager.hook, hook)():
                    for name, target in _checked(answer).items():
                        self._claim(kind, name, Offer(target, package, version))
            except Exception as error:
                self.failures.append(f"The hook {hook} of the plugin {package} failed: {cause(error)}")

    def _note_stray_hooks(self, manager: pluggy.PluginManager, plugin: object, package: str) -> None:
        # pluggy's check_pending stops at the first stray hook, and never sees an unmarked one.
        called = {caller.name for caller in manager.get_hookcallers(plugin) or ()}
        for hook in sorted(called - _HOOKS.keys()):
            self.failures.append(f"The plugin {package} has an unknown hook {hook}. {suggest(hook, _HOOKS)}")
        for hook in sorted(_HOOKS.keys() - called):
            if inspect.isroutine(getattr(plugin, hook, None)):
                self.failures.append(f"The plugin {package} does not mark {hook}. Put @hookimpl above it.")

    def _claim(self, kind: str, name: str, offer: Offer) -> None:
        claims = self.offers[kind].setdefault(name, [])
        if offer in claims:
            return
        if claims:
            outcome = "the second cannot be used" if claims[0].built_in else "neither can be used"
            self.clashes.append(
                f"Both {claims[0].package} and {offer.package} offer {name!r} among the {kind}, "
                f"so {outcome}. Rename or remove one."
            )
        claims.append(offer)


@cache
def discover() -> Inventory:
    """Load everything in the `kernrec` entry-point group, our own first. All callers share the result."""
    inventory = Inventory()
    owners = defaultdict(list)
    facts = cache(lambda dist: dist.metadata)  # it is parsed again on each access
    found = [(facts(e.dist)["Name"], facts(e.dist)["Version"], e) for e in entry_points(group="kernrec")]
    for package, version, entry in sorted(found, key=lambda item: (item[0] != "kernrec", item[0])):
        owners[entry.name].append(package)
        try:
            plugin = entry.load()
        except (Exception, SystemExit) as error:
            inventory.failures.append(
                f"The plugin {package} ({entry.value}) failed to import: {cause(error)}"
            )
        else:
            inventory.add(plugin, package, version)
    # pluggy's own loader would keep the first of these and skip the rest without a word.
    inventory.clashes += [
        f"Both {' and '.join(packages)} have an entry point named {name!r}. All were loaded, but each "
        "should be named after its package."
        for name, packages in owners.items()
        if len(packages) > 1
    ]
    return inventory


def _checked(answer: object) -> hookspecs.Components:
    if not isinstance(answer, Mapping):
        raise TypeError(f"it must return a mapping from names to classes, not a {type(answer).__name__}")
    for name, target in answer.items():
        if not (isinstance(name, str) and isinstance(target, type | str)):
            raise TypeError(f"it must map a name to a class or 'module:Class', not {name!r} to {target!r}")
    return answer
