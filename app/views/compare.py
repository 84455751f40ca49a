from ui import page

page.start("compare", "")
