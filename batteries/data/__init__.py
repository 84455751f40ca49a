"""What a battery is measured on: records, labels and their provenance, requests and answers."""
