/* Shortcuts for the runtime calls that mypyc's code makes most. setup.py puts this ahead of that code.

   Each handles the common case in line, and leaves every other case, and every error, to the call that it stands
   for. So the program means the same without them. tests/native holds each against the interpreter. */
#include <Python.h>
#include <CPy.h>

/* The paths that raise move out of the way of the rest. */
__attribute__((cold)) __typeof__(CPy_AddTraceback) CPy_AddTraceback;
__attribute__((cold)) __typeof__(CPy_TypeErrorTraceback) CPy_TypeErrorTraceback;
__attribute__((cold)) __typeof__(CPy_TypeError) CPy_TypeError;
__attribute__((cold)) __typeof__(CPy_AttributeError) CPy_AttributeError;

/* They rest on the interpreter lock, and on layouts that were checked up to Python 3.15. */
#if !defined(Py_GIL_DISABLED) && !defined(Py_DEBUG) && PY_VERSION_HEX < 0x03100000 && SIZEOF_VOID_P == 8
#define FAST_PATH static inline __attribute__((always_inline))
#include "integers.h"
#include "lists.h"
#endif
