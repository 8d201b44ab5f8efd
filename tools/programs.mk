stage:
	mkdir -p $(O)/stage
