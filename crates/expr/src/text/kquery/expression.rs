//! Reading KQuery's expressions and update lists.
//!
//! Invariant: open forms wait on a stack in the heap, so nesting may be as deep as memory allows.

use std::io::Read;

use klee_basic::Width;

use super::lexer::{Token, TokenKind};
use super::operands::{Head, Operand};
use super::parser::{Parsed, Parser, fault};
use super::vocabulary::Operator;
use crate::{Array, Term};

/// A form or an update list that has begun. Its operands so far are on the operand stack.
struct Open {
    label: Option<Token>,
    first_operand: usize,
    /// `None` for an update list.
    head: Option<Head>,
}

enum Step {
    ReadExpression,
    ReadVersion,
    Deliver(Operand),
    DeliverVersion(Array),
}

#[derive(Default)]
struct Stacks {
    open: Vec<Open>,
    operands: Vec<Operand>,
}

impl Stacks {
    fn begin(&mut self, label: Option<Token>, head: Option<Head>) -> Step {
        self.open.push(Open {
            label,
            first_operand: self.operands.len(),
            head,
        });
        Step::ReadExpression
    }

    fn innermost(&self) -> (&Open, &[Operand]) {
        let open = self
            .open
            .last()
            .expect("operands and versions are read inside a form");
        (open, &self.operands[open.first_operand..])
    }

    /// Ends the innermost form or list, and returns its label.
    fn end(&mut self) -> Option<Token> {
        let open = self.open.pop()?;
        self.operands.truncate(open.first_operand);
        open.label
    }
}

impl<R: Read> Parser<R> {
    /// Reads an expression of the given width, if there is one.
    pub(super) fn expression(&mut self, width: Option<Width>) -> Parsed<Term> {
        let mut stacks = Stacks::default();
        let mut step = Step::ReadExpression;
        loop {
            step = match step {
                Step::ReadExpression => self.begin_expression(&mut stacks)?,
                Step::ReadVersion => self.begin_version(&mut stacks)?,
                Step::Deliver(operand) if stacks.open.is_empty() => {
                    return self.typed(&operand, width);
                }
                Step::Deliver(operand) => {
                    stacks.operands.push(operand);
                    self.after_operand(&mut stacks)?
                }
                Step::DeliverVersion(version) => self.after_version(version, &mut stacks)?,
            };
        }
    }

    fn begin_expression(&mut self, stacks: &mut Stacks) -> Parsed<Step> {
        let token = self.peek();
        let term = match token.kind {
            TokenKind::Number => None,
            TokenKind::KWTrue | TokenKind::KWFalse => {
                Some(self.terms.boolean(token.kind == TokenKind::KWTrue))
            }
            TokenKind::Identifier => return self.label_or_reference(stacks),
            _ => return self.begin_form(None, stacks),
        };
        self.accept(token.kind);
        Ok(Step::Deliver(Operand { token, term }))
    }

    fn label_or_reference(&mut self, stacks: &mut Stacks) -> Parsed<Step> {
        let name = self.expect(TokenKind::Identifier, "a label")?;
        if self.accept(TokenKind::Colon).is_some() {
            return self.begin_form(Some(name), stacks);
        }
        match self.term_labels.get(self.lexer.bytes(name)) {
            Some(term) => Ok(Step::Deliver(Operand {
                token: name,
                term: Some(term.clone()),
            })),
            None => fault(
                name,
                format!(
                    "no expression of this query is labelled {}",
                    self.quoted(name)
                ),
            ),
        }
    }

    fn begin_form(&mut self, label: Option<Token>, stacks: &mut Stacks) -> Parsed<Step> {
        let opening = self.expect(
            TokenKind::LParen,
            if label.is_some() {
                "`(`"
            } else {
                "an expression"
            },
        )?;
        if let Some(width) = self.optional_width()? {
            let number = self.expect(TokenKind::Number, "a number")?;
            let constant = self.terms.constant(self.number(number, width)?);
            return self.end_form(opening, label, constant);
        }
        let name = self.expect(TokenKind::Identifier, "an operator or a width")?;
        let Some(operator) = Operator::named(self.lexer.bytes(name)) else {
            return fault(name, format!("no operator is called {}", self.quoted(name)));
        };
        let width = self.optional_width()?.unwrap_or(1);
        let mut offset = 0;
        if operator == Operator::Extract {
            let number = self.expect(TokenKind::Number, "the offset of the lowest bit")?;
            offset = self.size(number)?;
        }
        Ok(stacks.begin(
            label,
            Some(Head {
                opening,
                operator,
                width,
                offset,
            }),
        ))
    }

    fn end_form(&mut self, opening: Token, label: Option<Token>, term: Term) -> Parsed<Step> {
        self.expect(TokenKind::RParen, "`)`")?;
        if let Some(label) = label
            && self
                .term_labels
                .insert(self.lexer.bytes(label).into(), term.clone())
                .is_some()
        {
            return self.repeated_label(label);
        }
        Ok(Step::Deliver(Operand {
            token: opening,
            term: Some(term),
        }))
    }

    fn repeated_label(&self, label: Token) -> Parsed<Step> {
        fault(
            label,
            format!("this query already has a label {}", self.quoted(label)),
        )
    }

    fn after_operand(&mut self, stacks: &mut Stacks) -> Parsed<Step> {
        let (open, operands) = stacks.innermost();
        let Some(head) = open.head else {
            return self.continue_writes(operands.len());
        };
        let is_complete = match head.operator {
            Operator::Read | Operator::ReadLsb | Operator::ReadMsb => return Ok(Step::ReadVersion),
            Operator::Concat => self.peek().kind == TokenKind::RParen,
            Operator::Not | Operator::ZExt | Operator::SExt | Operator::Extract => true,
            Operator::Binary(_) | Operator::Compare(_) => operands.len() == 2,
            Operator::Select => operands.len() == 3,
        };
        if !is_complete {
            return Ok(Step::ReadExpression);
        }
        let term = self.apply(head, operands, None)?;
        self.end_form(head.opening, stacks.end(), term)
    }

    fn continue_writes(&mut self, operand_count: usize) -> Parsed<Step> {
        if operand_count % 2 == 1 {
            self.expect(TokenKind::Equals, "`=` after the index of a write")?;
        } else if self.accept(TokenKind::Comma).is_none() {
            self.expect(TokenKind::RSquare, "`,` or `]` after a write")?;
            self.expect(TokenKind::At, "`@` after an update list")?;
            return Ok(Step::ReadVersion);
        }
        Ok(Step::ReadExpression)
    }

    fn begin_version(&mut self, stacks: &mut Stacks) -> Parsed<Step> {
        let name = self.accept(TokenKind::Identifier);
        if let Some(name) = name
            && self.accept(TokenKind::Colon).is_none()
        {
            let labelled = self.version_labels.get(self.lexer.bytes(name)).cloned();
            return labelled
                .map_or_else(|| self.array(name), Ok)
                .map(Step::DeliverVersion);
        }
        self.expect(TokenKind::LSquare, "an array or an update list")?;
        Ok(stacks.begin(name, None))
    }

    fn after_version(&mut self, mut version: Array, stacks: &mut Stacks) -> Parsed<Step> {
        let (open, operands) = stacks.innermost();
        if let Some(head) = open.head {
            let term = self.apply(head, operands, Some(&version))?;
            return self.end_form(head.opening, stacks.end(), term);
        }
        for write in operands.chunks(2).rev() {
            version = self.terms.write(
                &version,
                &self.typed(&write[0], Some(32))?,
                &self.typed(&write[1], Some(8))?,
            );
        }
        if let Some(label) = stacks.end()
            && self
                .version_labels
                .insert(self.lexer.bytes(label).into(), version.clone())
                .is_some()
        {
            return self.repeated_label(label);
        }
        Ok(Step::DeliverVersion(version))
    }
}
