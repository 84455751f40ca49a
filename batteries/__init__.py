"""Design, measure and ship batteries of typed questions."""
