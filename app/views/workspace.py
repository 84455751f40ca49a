from ui import page

page.start("workspace", "")
