/* The part of CaDiCaL's C interface that Boolector calls. The `cadical` crate defines it. */
#pragma once

typedef struct CCaDiCaL CCaDiCaL;

CCaDiCaL *ccadical_init(void);
void ccadical_release(CCaDiCaL *solver);
void ccadical_add(CCaDiCaL *solver, int literal);
void ccadical_assume(CCaDiCaL *solver, int literal);
int ccadical_solve(CCaDiCaL *solver);
int ccadical_val(CCaDiCaL *solver, int literal);
int ccadical_failed(CCaDiCaL *solver, int literal);
void ccadical_freeze(CCaDiCaL *solver, int literal);
void ccadical_melt(CCaDiCaL *solver, int literal);
void ccadical_set_option(CCaDiCaL *solver, const char *name, int value);
void ccadical_set_terminate(CCaDiCaL *solver, void *state, int (*terminate)(void *state));

/* Boolector uses these older names. */
#define ccadical_reset ccadical_release
#define ccadical_sat ccadical_solve
#define ccadical_deref ccadical_val
