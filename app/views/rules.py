from ui import page

page.start("rules", "")
