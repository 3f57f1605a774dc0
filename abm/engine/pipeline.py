"""Numba's pipeline, with the steps that rules add to it. No other function that Numba compiles passes through them."""

import functools
from typing import Any

from numba.core import compiler, ir, ir_utils, lowering, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import ForceLiteralArg, NumbaError, TypingError
from numba.core.registry import CPUDispatcher, cpu_target

from abm.engine import compile_errors, diagnosis, fault_lines
from abm.engine.fingerprint import fingerprint
from abm.errors import InputError

# The functions through which compiled code reaches the generators behind `random` and `np.random`.
_GLOBAL_GENERATORS = "numba_get_py_random_state", "numba_get_np_random_state"
_subroutines: dict[Any, Any] = {}


class RulePipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        ours = {typed_passes.NopythonTypeInference: _Typing, typed_passes.NativeLowering: _Lowering}
        pipeline.passes = [(ours.get(step, step), text) for step, text in pipeline.passes]
        pipeline.add_pass_after(_Preparing, untyped_passes.GenericRewrites)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        # Numba reuses its own subroutines whatever their options, and ours count no references. So we keep ours apart.
        context = cpu_target.target_context
        shared = context.cached_internal_func
        context.cached_internal_func = self.state.targetctx.cached_internal_func = _subroutines
        try:
            with compile_errors.locating(function.__code__):
                return super().compile_extra(function)
        finally:
            context.cached_internal_func = shared


@register_pass(mutates_CFG=False, analysis_only=False)
class _Preparing(FunctionPass):
    _name = "abm_preparing"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        function = state.func_ir
        function._definitions = ir_utils.build_definitions(function.blocks)
        for step in (step for block in function.blocks.values() for step in block.find_insts(ir.Assign)):
            if reason := diagnosis.of_container(step.value):
                raise compile_errors.at(state.func_id.code, step.loc.line, InputError(reason))
            name, value = diagnosis.named(function, step.value)
            if _is_open_helper(value):
                step.value = ir.Global(name, _private_copy(value, fingerprint(value)), step.loc)
        fault_lines.mark_statements(function)
        function._definitions = ir_utils.build_definitions(function.blocks)
        return True


def _is_open_helper(value: Any) -> bool:
    """Whether it is a numba.njit function that has no fixed signatures."""
    return (
        isinstance(value, CPUDispatcher) and value._can_compile and value._compiler.pipeline_class is compiler.Compiler
    )


@functools.cache
def _private_copy(helper: CPUDispatcher, _version: str) -> CPUDispatcher:
    """A numba.njit function takes on the options of a rule that calls it, and would keep them for its other callers."""
    fault_lines.watch(helper.py_func.__code__)
    return CPUDispatcher(helper.py_func, helper.locals, helper.targetoptions, RulePipeline)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(typed_passes.NopythonTypeInference):
    _name = "abm_typing"

    def run_pass(self, state: Any) -> bool:
        try:
            super().run_pass(state)
        except ForceLiteralArg:  # Numba's request to be called again, and no failure
            raise
        except TypingError as error:
            compile_errors.note_typing(state, error)
            raise
        compile_errors.check_return(state)
        return True


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        # A rule loops over a handful of actions. LLVM would unroll and vectorise each such loop for thousands,
        # and getting in and out of that code costs more than the loop itself.
        super().pre_lower()
        self.function.attributes.add("optsize")

    def lower_inst(self, step: ir.Stmt) -> None:
        linked = len(self.library._linking_libraries)
        try:
            super().lower_inst(step)
        except (NumbaError, NotImplementedError) as error:
            reason = diagnosis.of_lowering(self.func_ir, self.fndesc.typemap, step, error)
            raise compile_errors.at(self.func_ir.func_id.code, step.loc.line, InputError(reason)) from error
        called = [library._get_module_for_linking() for library in self.library._linking_libraries[linked:]]
        if any(name in self.module.globals or any(_uses(each, name) for each in called) for name in _GLOBAL_GENERATORS):
            reason = diagnosis.of_draw(self.func_ir, step)
            raise compile_errors.at(self.func_ir.func_id.code, step.loc.line, InputError(reason))


def _uses(module: Any, function: str) -> bool:
    try:
        module.get_function(function)
    except NameError:
        return False
    return True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "abm_lowering"
    lowering_class = _Lower
