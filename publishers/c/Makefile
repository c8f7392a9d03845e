# Builds and installs libtenured, and the Boehm adapter if pkg-config finds libgc.
#
#   make && sudo make install [PREFIX=/usr/local] [DESTDIR=]

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
CARGO ?= cargo
CFLAGS ?= -O2
CARGO_TARGET_DIR ?= ../../target
# Where Cargo leaves the libraries, and where everything else is built.
RUST_DIR ?= $(CARGO_TARGET_DIR)/release
BUILD_DIR ?= $(CARGO_TARGET_DIR)/c

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../../Cargo.toml)
SONAME := libtenured.so.$(firstword $(subst ., ,$(VERSION)))
BOEHM := $(shell pkg-config --exists bdw-gc && echo $(BUILD_DIR)/libtenured-boehm.a)

LIB := $(DESTDIR)$(LIBDIR)
INCLUDE := $(DESTDIR)$(INCLUDEDIR)
FILL_IN := sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' \
	-e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|'

.PHONY: all header install uninstall

all: $(BOEHM)
	$(CARGO) build --release --locked --package tenured-c

header:
	TENURED_BLESS=1 $(CARGO) test --package tenured-c --test header

$(BUILD_DIR)/libtenured-boehm.a: boehm/tenured-boehm.c boehm/tenured-boehm.h include/tenured.h
	mkdir -p $(BUILD_DIR)
	$(CC) -std=c99 -Wall -Wextra -fPIC $(CPPFLAGS) $(CFLAGS) -Iinclude \
		$(shell pkg-config --cflags bdw-gc) -c $< -o $(BUILD_DIR)/tenured-boehm.o
	$(AR) rcs $@ $(BUILD_DIR)/tenured-boehm.o

# It does not run Cargo, which root seldom has.
install: $(BOEHM)
	@test -f $(RUST_DIR)/libtenured_c.so || { echo 'Run `make` first.' >&2; exit 1; }
	install -d "$(LIB)/pkgconfig" "$(INCLUDE)"
	install -m 644 include/tenured.h "$(INCLUDE)"
	install -m 644 $(RUST_DIR)/libtenured_c.a "$(LIB)/libtenured.a"
	install -m 755 $(RUST_DIR)/libtenured_c.so "$(LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(LIB)/libtenured.so"
	$(FILL_IN) tenured.pc.in > "$(LIB)/pkgconfig/tenured.pc"
ifneq ($(BOEHM),)
	install -m 644 boehm/tenured-boehm.h "$(INCLUDE)"
	install -m 644 $(BOEHM) "$(LIB)"
	$(FILL_IN) boehm/tenured-boehm.pc.in > "$(LIB)/pkgconfig/tenured-boehm.pc"
else
	@echo 'pkg-config does not find bdw-gc, so the Boehm adapter is left out.'
endif

uninstall:
	rm -f "$(INCLUDE)"/tenured.h "$(INCLUDE)"/tenured-boehm.h
	rm -f "$(LIB)"/libtenured.a "$(LIB)"/libtenured.so "$(LIB)/$(SONAME)" "$(LIB)"/libtenured-boehm.a
	rm -f "$(LIB)"/pkgconfig/tenured.pc "$(LIB)"/pkgconfig/tenured-boehm.pc
