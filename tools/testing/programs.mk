.PHONY: stage
stage: all
	mkdir -p $(O)/stage/usr/bin; cp $(programs) samples/*.bt $(O)/stage/usr/bin
