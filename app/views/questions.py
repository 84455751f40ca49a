from ui import page

page.start("questions", "")
