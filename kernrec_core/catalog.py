"""What is installed: find components by kind and name, and build them."""

import copy
import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from kernrec_core.discovery.inventory import KINDS, Inventory, Offer, discover
from kernrec_core.discovery.local_plugin import MODULE_PREFIX, LocalPlugin
from kernrec_core.errors import InputError, cause, suggest
from kernrec_core.parameters import default_parameters, parameter_names
from kernrec_core.terminal import log_warnings

_local_plugins: tuple[LocalPlugin, ...] = ()


def local_plugins() -> tuple[LocalPlugin, ...]:
    """The .py files whose components count as installed just now."""
    return _local_plugins


def use_local_plugins(plugins: Iterable[LocalPlugin]) -> None:
    """Count these files' components as installed, in place of any earlier files'."""
    global _local_plugins
    plugins = tuple(plugins)
    _inventory(plugins)
    _local_plugins = plugins


@contextmanager
def plugin_files(paths: Iterable[Path]) -> Iterator[None]:
    """Count these files' components as installed too, for the length of the block."""
    earlier = _local_plugins
    use_local_plugins([*earlier, *map(LocalPlugin.read, paths)])
    try:
        yield
    finally:
        use_local_plugins(earlier)


def plugin_problems() -> list[str]:
    """What was wrong with the installed plugins."""
    return discover().failures + discover().clashes


def component_names(kind: str) -> list[str]:
    """The names of the installed components of one kind."""
    return list(_offers(kind))


def require_installed(kind: str, name: str, user: object) -> None:
    """Refuse a stored file, `user`, that cites a component which is not here. No spelling is at fault."""
    if name not in _offers(kind):
        raise _not_found(
            f"{user} uses {name!r}, which is not installed among the {kind}. Install its plugin, "
            "or name its file under `plugins` in a recipe."
        )


def offer(kind: str, name: str) -> Offer:
    """Who supplies a name. A built-in keeps its name, so that no installation changes a recipe's result."""
    offers = _offers(kind)
    if not isinstance(name, str) or name not in offers:
        raise _not_found(f"{name!r} is not among the installed {kind}. {suggest(name, offers)}")
    first, *rivals = offers[name]
    if rivals and not first.built_in:
        owners = " and ".join(claim.package for claim in offers[name])
        raise InputError(f"Both {owners} offer {name!r} among the {kind}. Uninstall one, or rename it.")
    return first


def component_class(kind: str, name: str) -> type:
    """The class behind a name."""
    found = offer(kind, name)
    try:
        if not isinstance(cls := found.load(), type):
            raise TypeError(f"{found.target} is not a class")
    except Exception as error:
        raise InputError(
            f"{name!r}, one of the {kind} of {found.package}, failed to import: {cause(error)} "
            "Repair that package or install what it needs."
        ) from error
    return cls


def component(kind: str, name: str, /, **params: Any) -> Any:
    """Build an installed component.

    Parameters
    ----------
    kind : str
        Such as "kernels", "meta_features", "learners" or "selectors".
    name : str
        As `kernrec plugins` lists it.
    **params
        The component's own parameters.

    Examples
    --------
    >>> component("kernels", "rbf", width=2).width
    2
    """
    cls = component_class(kind, name)
    known = parameter_names(cls)
    for param in [param for param in params if param not in known]:
        if all(p.kind is not p.VAR_KEYWORD for p in inspect.signature(cls).parameters.values()):
            raise InputError(f"{name!r} has no parameter {param!r}. {suggest(param, known)}")
    for param in known:
        if param not in params and param not in default_parameters(cls):
            raise InputError(f"{name!r} needs a value for its parameter {param!r}.")
    return cls(**params)


def source_digest(cls: type) -> str | None:
    """A hash of the local file that defines `cls`, for result keys; None for an installed class."""
    return cls.__module__.removeprefix(MODULE_PREFIX) if cls.__module__.startswith(MODULE_PREFIX) else None


def _not_found(message: str) -> InputError:
    """A plugin that failed to load may be why a name is unknown."""
    return InputError(" ".join([message, *discover().failures]))


def _offers(kind: str) -> dict[str, list[Offer]]:
    if kind not in (*KINDS, "sources"):
        raise InputError(f"There is no kind of component called {kind!r}. {suggest(kind, KINDS)}")
    return _inventory(_local_plugins).offers[kind]


@cache
def _inventory(plugins: tuple[LocalPlugin, ...]) -> Inventory:
    if not plugins:
        log_warnings(plugin_problems())
        return discover()
    inventory = Inventory(copy.deepcopy(_inventory(()).offers))
    files = (Path(getattr(module, "__file__", None) or "") for module in discover().modules)
    installed = {LocalPlugin.read(file).source for file in files if file.suffix == ".py" and file.is_file()}
    # A file that a recipe names is meant to be used, so its faults are errors, not warnings.
    for plugin in dict.fromkeys(plugin for plugin in plugins if plugin.source not in installed):
        inventory.add(plugin.load(), plugin.name)
        if inventory.failures:
            raise InputError(" ".join(inventory.failures))
        if inventory.clashes:
            raise InputError(inventory.clashes[0])
        claims = (claims for names in inventory.offers.values() for claims in names.values())
        if not any(first.package == plugin.name for first, *_ in claims):
            raise InputError(
                f"The plugin {plugin.name} offers nothing. Add a hook, such as "
                '`@hookimpl def kernrec_kernels(): return {"mine": Mine}`.'
            )
    return inventory
