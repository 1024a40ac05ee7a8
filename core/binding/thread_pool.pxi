# The threads that run an index's tasks. They are kept between calls, because a frame has many short
# phases, and a new thread often starts on the core that is busy already.

from cpython.pythread cimport WAIT_LOCK, PyThread_type_lock
from libc.stdlib cimport calloc, free


# None of these needs the GIL, though Cython's own declarations say that some do.
cdef extern from "Python.h" nogil:
    unsigned long PyThread_start_new_thread(void (*)(void *) noexcept nogil, void *)
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock(PyThread_type_lock, int)
    void PyThread_release_lock(PyThread_type_lock)
    void PyThread_free_lock(PyThread_type_lock)


cdef extern from * nogil:
    """
    #ifdef _WIN32
    #include <process.h>
    #define process_id _getpid
    #else
    #include <unistd.h>
    #define process_id getpid
    #endif
    """
    int process_id()


# Each lock serves as a signal: one thread releases it, and the other acquires it.
cdef struct Worker:
    cb_task task  # This is NULL when the worker is to stop.
    void *job
    int number
    PyThread_type_lock started
    PyThread_type_lock finished


cdef struct ThreadPool:
    int process  # The workers run in this process.
    Worker *workers[CB_MAX_THREADS]


cdef void free_worker(Worker *worker) noexcept nogil:
    if worker.started != NULL:
        PyThread_free_lock(worker.started)
    if worker.finished != NULL:
        PyThread_free_lock(worker.finished)
    free(worker)


cdef void work(void *address) noexcept nogil:
    cdef Worker *worker = <Worker *>address
    PyThread_acquire_lock(worker.started, WAIT_LOCK)
    while worker.task != NULL:
        worker.task(worker.job, worker.number)
        PyThread_release_lock(worker.finished)
        PyThread_acquire_lock(worker.started, WAIT_LOCK)
    PyThread_release_lock(worker.finished)


cdef Worker *start_worker(int number) noexcept nogil:
    """Return NULL if the system has no thread to give."""
    cdef Worker *worker = <Worker *>calloc(1, sizeof(Worker))
    if worker == NULL:
        return NULL
    worker.number = number
    worker.started = PyThread_allocate_lock()
    worker.finished = PyThread_allocate_lock()
    if worker.started != NULL and worker.finished != NULL:
        PyThread_acquire_lock(worker.started, WAIT_LOCK)
        PyThread_acquire_lock(worker.finished, WAIT_LOCK)
        if PyThread_start_new_thread(work, worker) != <unsigned long>-1:
            return worker
    free_worker(worker)
    return NULL


cdef void stop_workers(ThreadPool *pool) noexcept nogil:
    """Threads do not survive a fork, so a child process only forgets them."""
    cdef Worker *worker
    cdef int k
    for k in range(CB_MAX_THREADS):
        worker, pool.workers[k] = pool.workers[k], NULL
        if worker != NULL and pool.process == process_id():
            worker.task = NULL
            PyThread_release_lock(worker.started)
            PyThread_acquire_lock(worker.finished, WAIT_LOCK)
            free_worker(worker)


cdef void run_tasks(void *user, cb_task task, void *job, int count) noexcept nogil:
    cdef ThreadPool *pool = <ThreadPool *>user
    cdef int k
    if pool.process != process_id():
        stop_workers(pool)
        pool.process = process_id()
    for k in range(1, count):
        if pool.workers[k] == NULL:
            pool.workers[k] = start_worker(k)
        if pool.workers[k] == NULL:
            task(job, k)
        else:
            pool.workers[k].task = task
            pool.workers[k].job = job
            PyThread_release_lock(pool.workers[k].started)
    task(job, 0)
    for k in range(1, count):
        if pool.workers[k] != NULL:
            PyThread_acquire_lock(pool.workers[k].finished, WAIT_LOCK)
