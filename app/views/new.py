from ui import page

page.start("new", "")
