"""Holds procedures.def against each MPI's own mpi.h."""

import re
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pytest
from harness import SOURCE

TABLE = SOURCE / "src" / "preload" / "probe" / "mpi" / "procedures.def"

# None of these communicates, waits or touches a file. Many are hot, some are called by the Fortran
# bindings or by us, and exporting others would mislead code that probes for MPI.
LEFT_ALONE = [
    # The state of the library, and the clock.
    "Initialized Finalized Query_thread Is_thread_main Get_version Get_library_version Abi_*",
    "Get_processor_name Get_hw_resource_info Wtime Wtick",
    # Tools' own interfaces.
    "T_* Pcontrol",
    # Handles and statuses between languages.
    "*_c2f *_f2c *_c2f08 *_f082c *_f2f08 *_f082f *_toint *_fromint",
    # Datatypes, packing and addresses.
    "Type_* Pack Pack_* Unpack Unpack_* Address Get_address Aint_* Register_datarep*",
    # Groups, info objects, reductions and statuses.
    "Group_* Info_* Op_* Reduce_local* Status_* Get_count* Get_elements* Test_cancelled",
    # Errors.
    "Error_* Errhandler_* *_errhandler Add_error_* Remove_error_*",
    # Attributes and names.
    "Attr_* Keyval_* *_attr *_keyval *_get_name *_set_name *_get_info",
    # What a communicator, a topology or a session is.
    "Comm_rank Comm_size Comm_group Comm_compare Comm_test_inter Comm_remote_* Comm_get_parent",
    "Cart_coords Cart_get Cart_map Cart_rank Cart_shift Cartdim_get Dims_create Topo_test",
    "Graph_get Graph_map Graph_neighbors* Graphdims_get Dist_graph_neighbors* Session_get_*",
    "Session_set_info",
    # Local memory and ports.
    "Alloc_mem Free_mem Buffer_attach* *_attach_buffer* Open_port Close_port",
    "Win_attach Win_detach Win_get_group Win_shared_query*",
    # What the program itself has set on a file.
    "File_get_amode File_get_atomicity File_get_byte_offset File_get_group File_get_position",
    "File_get_type_extent* File_get_view",
    # The program's own requests, which it completes itself.
    "Grequest_*",
]

# By role, a pattern for the declaration of its parameter, in which an array counts as a pointer.
ROLES = {
    "comm": r"MPI_Comm \*?\w+",
    "new_comm": r"MPI_Comm \*\w+",
    "root": r"int root",
    "request": r"MPI_Request \*\w+",
    "request_count": r"int (in)?count",
    "status": r"MPI_Status \*\w+",
    "flag": r"int \*flag",
    "index": r"int \*inde?x",
    "done_count": r"int \*outcount",
    "message": r"MPI_Message \*\w+",
    "partitions": r"int partitions",
    "session": r"MPI_Session \*\w+",
    "operation": r"MPI_Op op",
}
ARRAY_SHAPES = ("GT_VECTOR", "GT_TYPED_VECTOR", "GT_LOCAL_VECTOR", "GT_OWN_ENTRY")


@dataclass
class Row:
    name: str
    is_newer: bool
    arguments: int
    roles: str


@pytest.fixture(scope="module")
def table():
    macros = [f"-D{macro}(name, n, ...)=@{macro} name n __VA_ARGS__" for macro in ("CALL", "NEWER")]
    text = subprocess.check_output(["gcc", "-E", "-P", "-x", "c", *macros, TABLE], text=True)
    rows = re.findall(r"@(CALL|NEWER) (\w+) (\d+) ([^@]*)", text)
    assert len(rows) == text.count("@")
    return {name: Row(name, kind == "NEWER", int(n), roles) for kind, name, n, roles in rows}


def normalised(parameter):
    parameter = re.sub(r"\bconst\b", "", parameter)
    parameter = re.sub(r"(\w+)\s*\[\s*\]", r"*\1", parameter)
    return " ".join(re.sub(r"\s*\*\s*", " *", parameter).split())


def declarations(mpi):
    """By procedure, its parameters. Only procedures have PMPI_ names, not callbacks' types."""
    text = re.sub(r'"[^"]*"', "", mpi.header)
    procedures = set(re.findall(r"\bPMPI_(\w+)", text))
    return {
        name: [normalised(each) for each in parameters.split(",") if each.strip() != "void"]
        for name, parameters in re.findall(r"\bMPI_(\w+)\s*\(([^()]*)\)", text)
        if name in procedures
    }


def side_patterns(side, fields, is_large):
    """Yields the position and the pattern of each parameter of `{ 1, 2, 3, SHAPE, .peer = 4 }`."""
    buffer, count, datatype = map(int, re.findall(r"(?<!= )\b\d+", fields) or [0, 0, 0])
    not_other = r"(?!recv|result)" if side == "send" else r"(?!send)"
    is_array = any(shape in fields for shape in ARRAY_SHAPES)
    count_type = ("MPI_Count " if is_large else "int ") + (r"\*" if is_array else "")
    yield buffer, rf"void \*{not_other}\w+"
    yield count, count_type + r"\w*count\w*"
    yield datatype, "MPI_Datatype " + (r"\*" if "TYPED" in fields else "") + not_other + r"\w+"
    for role, position in re.findall(r"\.(\w+) = (\d+)", fields):
        peer = "dest|target_rank" if side == "send" else "source|dest|target_rank"
        yield int(position), f"int ({peer})" if role == "peer" else rf"int {not_other}\w*tag"


def role_patterns(row):
    for side, fields in re.findall(r"\.(send|receive) = \{([^}]*)\}", row.roles):
        yield from side_patterns(side, fields, ".is_large" in row.roles)
    outside_sides = re.sub(r"\{[^}]*\}", "", row.roles)
    for role, position in re.findall(r"\.(\w+) = ([\d(][\d() +]*)", outside_sides):
        yield sum(map(int, re.findall(r"\d+", position))), ROLES[role]


def is_left_alone(name):
    return any(fnmatchcase(name, pattern) for line in LEFT_ALONE for pattern in line.split())


def test_argument_counts_equal_the_headers(mpi, table):
    header = declarations(mpi)
    required = [name for name, row in table.items() if name in header or not row.is_newer]
    assert {name: table[name].arguments for name in required} == {
        name: len(header[name]) for name in required
    }


def test_roles_sit_on_parameters_of_their_type_and_name(mpi, table):
    checks = [
        (name, parameters[position - 1], pattern)
        for name, parameters in declarations(mpi).items()
        if name in table
        for position, pattern in role_patterns(table[name])
        if position
    ]
    assert len(checks) > 600
    assert [check for check in checks if not re.fullmatch(check[2], check[1])] == []


def test_every_procedure_is_wrapped_or_left_alone_on_purpose(mpi, table):
    assert [name for name in declarations(mpi) if (name in table) == is_left_alone(name)] == []
