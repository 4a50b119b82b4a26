"""`match@2`: find what each text says in answer to the question, and compare that."""
