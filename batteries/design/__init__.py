"""What a user designs: questions, a policy and the battery that holds both, and the edits to them."""
