/* Lists: indexing, and growing or shrinking within the room that a list already has. */

#define ITEMS(list) (((PyListObject *)(list))->ob_item)
#define LENGTH(list) (((PyVarObject *)(list))->ob_size)

/* A negative or a long index is huge or odd as it is tagged. */
FAST_PATH int is_plain_index(PyObject *list, CPyTagged index) {
    return !(index & 1) && index >> 1 < (size_t)LENGTH(list);
}

FAST_PATH PyObject *borrowed_item(PyObject *list, CPyTagged index) {
    if (__builtin_constant_p(index) && index == (CPyTagged)-2 && likely(LENGTH(list)))
        return ITEMS(list)[LENGTH(list) - 1];
    return likely(is_plain_index(list, index)) ? ITEMS(list)[index >> 1] : CPyList_GetItemBorrow(list, index);
}

FAST_PATH PyObject *owned_item(PyObject *list, CPyTagged index) {
    if (__builtin_constant_p(index) && index == (CPyTagged)-2 && likely(LENGTH(list)))
        return Py_NewRef(ITEMS(list)[LENGTH(list) - 1]);
    return likely(is_plain_index(list, index)) ? Py_NewRef(ITEMS(list)[index >> 1]) : CPyList_GetItem(list, index);
}

static inline bool set_item(PyObject *list, CPyTagged index, PyObject *stolen) {
    if (unlikely(!is_plain_index(list, index)))
        return CPyList_SetItem(list, index, stolen);
    PyObject *old = ITEMS(list)[index >> 1];
    ITEMS(list)[index >> 1] = stolen;
    Py_DECREF(old);
    return true;
}

static inline int append(PyObject *list, PyObject *item) {
    if (LENGTH(list) >= ((PyListObject *)list)->allocated)
        return PyList_Append(list, item);
    ITEMS(list)[LENGTH(list)++] = Py_NewRef(item);
    return 0;
}

/* The list keeps its room: a worklist would only ask for it again. */
FAST_PATH PyObject *pop_last(PyObject *list) {
    return likely(LENGTH(list)) ? ITEMS(list)[--LENGTH(list)] : CPyList_PopLast(list);
}

static PyObject *repeat(PyObject *sequence, CPyTagged times) {
    if (!PyList_CheckExact(sequence) || LENGTH(sequence) != 1 || times & 1 || (Py_ssize_t)times < 0)
        return CPySequence_Multiply(sequence, times);
    PyObject *item = Py_NewRef(ITEMS(sequence)[0]);
    PyObject *list = PyList_New(times >> 1);
    for (size_t index = 0; list != NULL && index < times >> 1; index++)
        ITEMS(list)[index] = Py_NewRef(item);
    Py_DECREF(item);
    return list;
}

#define CPyList_GetItem owned_item
#define CPyList_GetItemShort owned_item
#define CPyList_GetItemBorrow borrowed_item
#define CPyList_GetItemShortBorrow borrowed_item
#define CPyList_SetItem set_item
#define PyList_Append append
#define CPyList_PopLast pop_last
#define CPySequence_Multiply repeat
