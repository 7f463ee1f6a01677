//! Links the addon, and makes the two functions that carry the page script to a browser.
//!
//! Each part of that script is its files in a row, in one closure; the acting part borrows names from the reading part.
//! They are minified because Firefox 153 compiles all that it is sent, anew in each document.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_codegen::{Codegen, CodegenOptions};
use oxc_mangler::Mangler;
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The files of each part, in the order in which they run.
const READING: &str = "core secrets loading tree roles names controls layout lines walk text elements blocks rows \
                       outline changes compare snapshot developer forms capture entry";
const ACTING: &str = "steps locate aim guard focus settle values fields typing editors row choices scroll drag upload";

fn main() -> Result<()> {
    napi_build::setup();
    let (reading, acting) = (part("src/page/injected", READING)?, part("src/page/injected/acting", ACTING)?);
    let lent = borrowed(&reading, &acting)?.join(", ");
    let install = format!(
        "function install(...args) {{
            if (globalThis.installed?.document !== document) {{
                globalThis.installed = (() => {{ 'use strict'\n{reading}\nreturn {{ document, enter, lent: [{lent}] }} }})()
            }}
            return globalThis.installed.enter(...args)
        }}"
    );
    let extend = format!(
        "function extend(...args) {{
            if (globalThis.installed?.document !== document) return null
            const [{lent}] = globalThis.installed.lent
            if (!operations.act) (() => {{ 'use strict'\n{acting}\n}})()
            return globalThis.installed.enter(...args)
        }}"
    );
    let folder = env::var("OUT_DIR")?;
    for (name, function) in [("install.js", install), ("extend.js", extend)] {
        fs::write(Path::new(&folder).join(name), minified(&function)?)?;
    }
    Ok(())
}

fn part(folder: &str, files: &str) -> Result<String> {
    println!("cargo::rerun-if-changed={folder}");
    Ok(files
        .split(' ')
        .map(|file| fs::read_to_string(format!("{folder}/{file}.js")))
        .collect::<std::io::Result<_>>()?)
}

fn parse<'a>(arena: &'a Allocator, source: &'a str) -> Result<Program<'a>> {
    let parsed = Parser::new(arena, source, SourceType::cjs()).parse();
    match parsed.diagnostics.first() {
        Some(problem) => Err(format!("the page script does not parse: {problem}").into()),
        None => Ok(parsed.program),
    }
}

/// The top-level names of `lender` that `borrower` uses. It gets their values once, so none may be assigned again.
fn borrowed(lender: &str, borrower: &str) -> Result<Vec<String>> {
    let arena = Allocator::default();
    let programs = [parse(&arena, lender)?, parse(&arena, borrower)?];
    let [lender, borrower] = programs.each_ref().map(|it| SemanticBuilder::new().build(it).semantic.into_scoping());
    let mut names = Vec::new();
    for &name in borrower.root_unresolved_references().keys() {
        match lender.get_root_binding(name) {
            Some(symbol) if lender.symbol_is_mutated(symbol) => return Err(format!("{name} cannot be lent").into()),
            Some(_) => names.push(name.to_string()),
            None => {}
        }
    }
    names.sort();
    Ok(names)
}

fn minified(source: &str) -> Result<String> {
    let arena = Allocator::default();
    let program = parse(&arena, source)?;
    let options = oxc_mangler::MangleOptions { top_level: Some(false), ..Default::default() };
    let scoping = Mangler::new().with_options(options).build(&program).scoping;
    Ok(Codegen::new().with_options(CodegenOptions::minify()).with_scoping(Some(scoping)).build(&program).code)
}
