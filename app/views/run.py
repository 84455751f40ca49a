from ui import page

page.start("run", "")
