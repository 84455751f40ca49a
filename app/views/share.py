from ui import page

page.start("share", "")
