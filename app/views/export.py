from ui import page

page.start("export", "")
