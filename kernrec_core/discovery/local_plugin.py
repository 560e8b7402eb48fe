"""A plugin that is one .py file. It is held as text, so that it can travel to a worker on another machine."""

import hashlib
import linecache
import sys
import tokenize
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from kernrec_core.errors import InputError, cause

MODULE_PREFIX = "kernrec_local_"


@dataclass(frozen=True)
class LocalPlugin:
    """The file's name, for messages, and its source."""

    name: str
    source: str

    @classmethod
    def read(cls, path: Path) -> "LocalPlugin":
        if path.suffix != ".py":
            raise InputError(f"{path} is not a .py file. Installed plugins need no mention in a recipe.")
        try:
            with tokenize.open(path) as file:
                return cls(str(path), file.read())
        except OSError as error:
            raise InputError(f"Cannot read the plugin {path}: {error.strerror}. Check the path.") from error
        except (SyntaxError, UnicodeError) as error:
            raise InputError(f"Cannot read the plugin {path}: {cause(error)} Save it as UTF-8.") from error

    def load(self) -> ModuleType:
        """Run the source once. The module is named after its content, the same in every process."""
        name = MODULE_PREFIX + hashlib.sha256(self.source.encode()).hexdigest()[:16]
        if name in sys.modules:
            return sys.modules[name]
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = self.name
        # Tracebacks then show the source even where the file is absent.
        linecache.cache[self.name] = (len(self.source), None, self.source.splitlines(True), self.name)
        try:
            exec(compile(self.source, self.name, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == self.name]
            where = f" at line {lines[-1]}" if lines else ""
            raise InputError(f"The plugin {self.name} failed to import{where}: {cause(error)}") from error
        return module
