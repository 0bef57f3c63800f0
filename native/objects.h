/* Instances of compiled classes: type tests, and reuse of their memory. */

/* Compiled classes have one base each, and an instruction is at most three steps from Value. */
static inline int is_instance(PyObject *object, PyTypeObject *base) {
    for (PyTypeObject *type = Py_TYPE(object); type != NULL; type = type->tp_base)
        if (type == base)
            return 1;
    return !(base->tp_flags & Py_TPFLAGS_HEAPTYPE) && PyType_IsSubtype(Py_TYPE(object), base);
}

/* Most objects die young. A few of each size are kept, untracked, and chained through their first field. */
#define LARGEST_SPARE 320
#define MOST_SPARES 512

typedef struct Spare {
    PyObject_HEAD
    struct Spare *next;
} Spare;

static struct {
    Spare *first;
    int count;
} spares[LARGEST_SPARE + 1];

static PyObject *take_spare(PyTypeObject *type, Py_ssize_t items) {
    Py_ssize_t size = type->tp_basicsize;
    Spare *spare = spares[size].first;
    if (spare == NULL)
        return PyType_GenericAlloc(type, items);
    spares[size].first = spare->next;
    spares[size].count--;
    memset(&spare->next, 0, size - sizeof(PyObject));
    PyObject_Init((PyObject *)spare, type);
    PyObject_GC_Track(spare);
    return (PyObject *)spare;
}

static void keep_spare(void *object) {
    Py_ssize_t size = Py_TYPE((PyObject *)object)->tp_basicsize;
    if (spares[size].count == MOST_SPARES)
        return PyObject_GC_Del(object);
    PyObject_GC_UnTrack(object);
    ((Spare *)object)->next = spares[size].first;
    spares[size].first = object;
    spares[size].count++;
}

/* Only for a class whose instances have nothing before them but the collector's header, and no finalizer, which
   would leave a mark there. A compiled subclass passes here too, and an interpreted one gets the usual calls. */
static PyObject *with_spares(PyObject *made) {
    PyTypeObject *type = (PyTypeObject *)made;
    if (type == NULL || !PyType_IS_GC(type))
        return made;
    int extras = type->tp_itemsize || type->tp_dictoffset || type->tp_weaklistoffset || type->tp_finalize ||
                 type->tp_flags & Py_TPFLAGS_MANAGED_DICT;
    int fits = !extras && type->tp_basicsize >= sizeof(Spare) && type->tp_basicsize <= LARGEST_SPARE;
    type->tp_alloc = fits ? take_spare : PyType_GenericAlloc;
    type->tp_free = fits ? keep_spare : PyObject_GC_Del;
    return made;
}

#undef PyObject_TypeCheck
#define PyObject_TypeCheck(object, base) is_instance((PyObject *)(object), (PyTypeObject *)(base))
#define CPy_TypeCheck PyObject_TypeCheck
#define CPyType_FromTemplate(...) with_spares(CPyType_FromTemplate(__VA_ARGS__))
