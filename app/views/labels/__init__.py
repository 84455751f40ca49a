"""The Labels page. `page` chooses a queue, and `labeller` hands its rows to the component that labels them."""
