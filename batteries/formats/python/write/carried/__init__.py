"""Fixed code that exported modules carry, so that they need nothing of ours. It is read as text, and never imported.

    module.carry("batteries.formats.python.write.carried.rules", "require_number")

copies that function, all that it refers to, and their imports. A bare annotation, such as `MODEL: str | None`, stands
for something that the exported module defines itself. Code is written `async`, and made plain where a module is.
"""
