"""What the pages share.

A page reads `session.current()`, and takes its input through `fields` and `buttons`:

    page.start("Name", "What is the battery called?")
    battery = session.current().battery
    fields.text("Name", battery.name, lambda battery, typed: battery.replace(name=typed), key="name")
    buttons.download("Download", lambda: ("battery.json", write_json(battery)), key="json")
"""
