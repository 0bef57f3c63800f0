/* Inline forms of the runtime calls that mypyc's code makes most. setup.py puts this ahead of that code. */
#include <Python.h>
#include <CPy.h>

#ifndef Py_GIL_DISABLED
#define FAST_PATH static inline __attribute__((always_inline))

/* A negative or a long index is huge or odd as it is tagged, and takes the slow path. */
FAST_PATH PyObject *borrowed_item(PyObject *list, CPyTagged index) {
    if (likely(!(index & 1) && index >> 1 < (size_t)((PyVarObject *)list)->ob_size))
        return ((PyListObject *)list)->ob_item[index >> 1];
    return CPyList_GetItemBorrow(list, index);
}

FAST_PATH PyObject *owned_item(PyObject *list, CPyTagged index) {
    if (likely(!(index & 1) && index >> 1 < (size_t)((PyVarObject *)list)->ob_size))
        return Py_NewRef(((PyListObject *)list)->ob_item[index >> 1]);
    return CPyList_GetItem(list, index);
}

/* Compiled classes have one base each, and an instruction is at most three steps from Value. */
static int is_instance(PyObject *object, PyTypeObject *base) {
    for (PyTypeObject *type = Py_TYPE(object); type != NULL; type = type->tp_base)
        if (type == base)
            return 1;
    return !(base->tp_flags & Py_TPFLAGS_HEAPTYPE) && PyType_IsSubtype(Py_TYPE(object), base);
}

#define CPyList_GetItem owned_item
#define CPyList_GetItemShort owned_item
#define CPyList_GetItemBorrow borrowed_item
#define CPyList_GetItemShortBorrow borrowed_item
#undef PyObject_TypeCheck
#define PyObject_TypeCheck(object, base) is_instance((PyObject *)(object), (PyTypeObject *)(base))
#define CPy_TypeCheck PyObject_TypeCheck
#endif
